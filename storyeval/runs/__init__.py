"""The run folder, the rule for replacing an output, and the map of a stage over a corpus."""
