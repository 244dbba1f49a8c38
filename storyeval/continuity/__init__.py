"""Atlas: scene graphs and continuity errors. `api.check` and `graph.api.graph` are the entries."""
