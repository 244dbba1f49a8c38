"""The `selftest` command: testing a judge without human labels.

`perturbations` makes worse copies of the user's own stories, `trials` sets each copy against its
original, and `assessment` turns the judge's choices into the figures and the verdict in `result`.
To add a perturbation, write its function in `perturbations` and list it in `PERTURBATIONS`.
"""
