"""Atlas: story graphs and continuity errors. The entries are `api` and `graph.api`.

An extractor fills a story's `graph/`: spaCy in `extract/`, or a model in `llm/`. `rules/` query the
graph and give `findings.Finding`s. `linter` is the offline tier, which joins `extract/` to them.

A check runs in this order:

    options     what to check with, and what to show
    tiers       read each story, offline or with a model
    filters     hide the findings that are doubtful or on the ignore list
    drafts      compare the findings with an earlier draft's
    rates       error rates by system
    notes       what the result says about its own limits
    outputs     write the findings page and the bible

`records` has the findings as they are reported, with each passage's location from `places`, and
`result` has the whole result. `bible/` writes a story's facts to a file, and checks a story against
such a file.
"""
