"""The published story generators, to compare with."""
