"""Getting label tables ready for statistics: lengths, scales, and the rows to leave out."""
