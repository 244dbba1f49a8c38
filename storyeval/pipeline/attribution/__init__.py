"""The parts of `authorship`: its result, and the studies besides the four tasks."""
