"""One predictor of people's scores, made of judges and metrics."""
