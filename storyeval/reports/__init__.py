"""Turn a run folder into HTML, plots and tables."""
