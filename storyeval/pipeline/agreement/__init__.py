"""Judges and metrics against people: the figures, the biases and the verdicts."""
