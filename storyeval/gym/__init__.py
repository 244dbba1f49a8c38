"""Interactive episodes, after NARRA-Gym."""
