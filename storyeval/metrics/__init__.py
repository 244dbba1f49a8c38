"""Numbers computed from a story's text, its prompt and its reference."""
