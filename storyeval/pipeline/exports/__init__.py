"""The parts of `export`: its result, its file, and the filters that a story must pass."""
