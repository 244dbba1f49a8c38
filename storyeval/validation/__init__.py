"""Judges and metrics against people's labels: `validate`, `calibrate` and `annotate`.

`api.validate` joins the tables and holds people's labels as arrays (`human`). `agreement` measures
each judge against them, `baselines` tests it against chance and length, and `verdicts` says what
it may be trusted with. `diagnostics` looks for its biases, and `williams` compares two judges.

`calibration` combines judges and metrics into one predictor of people's scores, and `annotate`
writes the page on which people give their labels.
"""
