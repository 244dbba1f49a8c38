"""Statistics on plain arrays and tables. Nothing here reads a file or words a result.

- Intervals: `resampling` is the cluster bootstrap, and `means` gives a mean with its interval.
- Ranking: `bradley_terry` and `plackett_luce`, both fitted by `luce`, and `adjusted_means` each
  give an `estimate.Estimate`. `paired_tests` compares its systems, on as many units as
  `leverage` says that each gap rests on, and `prediction_powered`
  corrects it with people's labels. `votes` prepares votes, and `pairing` chooses the next ones.
- Agreement: `correlation`, `categories` and `reliability` each give a `measure.Statistic`.
  `judge_tests` has the Williams and alternative annotator tests.
- `predictor` is the ridge regression behind `calibrate`.
"""
