"""Judges and metrics against people's labels: `validate`, `calibrate` and `annotate`.

`api.validate` joins the tables, makes them run one way (`directions`) and holds people's labels as
arrays (`human`). `agreement` measures each judge against them, `baselines` tests it against chance
and length, and `verdicts` says what it may be trusted with. `diagnostics` looks for its biases, and
`williams` compares two judges. `standings` orders the judges for `summary` and for the report.

`calibration` combines judges and metrics into one predictor of people's scores, and `annotate`
writes the page on which people give their labels.
"""
