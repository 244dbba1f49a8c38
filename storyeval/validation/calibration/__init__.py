"""One predictor of people's scores, fitted on judges and metrics.

`api` has the two entry points. `fit` cross-validates the predictor, `predict` rates stories with
it, and `file` is the form in which it is saved.
"""
