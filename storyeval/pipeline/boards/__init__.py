"""Leaderboards: from each kind of label to strengths, and from strengths to a board."""
