"""One predictor of people's scores, fitted on judges, metrics and the stories' texts.

`api` has the entry points. `texts` reads stories with an encoder, `fit` cross-validates the
predictor, `predict` rates stories with it, and `file` is the form in which it is saved.
"""
