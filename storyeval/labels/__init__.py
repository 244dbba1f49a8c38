"""Ratings, votes and rankings: reading them, selecting rows, and joining judges to people."""
