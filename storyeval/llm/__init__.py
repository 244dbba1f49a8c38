"""Model calls, their cache and their batch files."""
