"""Interactive episodes, after NARRA-Gym (Huang et al., 2026).

`episode.Episode` is the engine: it builds a world, then answers one user turn at a time.
`simulation.Simulation` has a persona play one. Both end in a row that loads as a transcript, and
all that follows (`ratings`, `overrides`, `tallies`) reads transcripts, whoever logged them.
"""
