"""Scene graphs and continuity errors."""
