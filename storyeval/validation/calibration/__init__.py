"""One predictor of people's scores, fitted on judges and metrics."""
