"""Judges and metrics against people's labels: `validate`, `calibrate` and `annotate`."""
