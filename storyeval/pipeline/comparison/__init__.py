"""The parts of `compare`: its inputs, the checks made before writing, and its result."""
