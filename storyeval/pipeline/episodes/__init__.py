"""`gym`: sweeping models by personas, playing by hand, and reviewing the episodes."""
