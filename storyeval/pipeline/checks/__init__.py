"""The parts of `check`: running a tier, sorting its findings, and what is said about them."""
