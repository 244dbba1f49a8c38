"""Training data for the generators' agents."""
