"""The run folder, and the map that takes a stage over a corpus."""
