"""The parts of `generate`: its result, and the files that it writes."""
