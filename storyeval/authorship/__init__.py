"""Authorship analysis of stories by several authors, after CollabStory (Venkatraman et al., 2025).

`api` runs the analysis that `options` describes, and returns the records in `result`.

- `parts` divides a story by author, and `splice` makes multi-author stories from solo ones.
- `methods` has the classifiers, and `features` their n-grams. To add a classifier, subclass
  `Classifier` and list it in `choose_methods`.
- `tasks` poses the four tasks, and `evaluation` splits the prompts and scores the predictions.
- `windows` estimates the author of each short window, and `changes` finds change points from that.
- `handoffs` compares continuity errors and judged flow at hand-offs with those elsewhere.
"""
