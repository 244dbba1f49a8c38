"""`export`: training data for the generators' agents, in the conversational formats of TRL.

`api` has a function for each of the three exports, `options` their options and `result` their
rows. `backtranslation` derives each agent's target from a gold story, `filters` selects the stories
that are fit to train on, and `dataset` collects the rows and writes the file.
"""
