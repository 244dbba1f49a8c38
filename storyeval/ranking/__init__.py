"""Leaderboards from votes, ratings or rankings."""
