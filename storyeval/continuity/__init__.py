"""Atlas: scene graphs and continuity errors. `api.check` and `graph.api.graph` are the entries.

A check runs in this order:

    options     what to check with, and what to show
    tiers       read each story, with the rules in `offline/` or with a model in `llm/`
    filters     hide the findings that are doubtful or on the ignore list
    drafts      compare the findings with an earlier draft's
    rates       error rates by system
    notes       what the result says about its own limits
    outputs     write the findings page and the bible

Both tiers fill a story's `graph/` and give `findings.Finding`s. `records` has those as they are
reported, with each passage's location from `places`, and `result` has the whole result. `bible/`
writes a story's facts to a file, and checks a story against such a file.
"""
