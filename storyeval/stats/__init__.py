"""Ranking and agreement on plain tables."""
