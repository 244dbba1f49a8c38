"""Story bibles: built from a story, written, read back, and checked against."""
