"""One module for each public set: its loader and its declaration."""
