"""Leaderboards from votes, ratings or rankings.

`api.rank` reads the table, and `prepare` reshapes it. Each criterion is then fitted by `votes`
(Bradley-Terry, Plackett-Luce) or `ratings` (adjusted means), with `controls` for length and
position; `corrected` combines a judge's labels with a sample of people's. `board` turns any fit
into a `result.Board`, adding the `raw_stats` of each system and the sentences in `notes`.
`direction` says which end of a criterion is better, and `failed` what failed labels could undo.
"""
