"""Story bibles: the facts about each entity of a story.

`build` gathers a bible from a story's graph, and `writer` saves it as Markdown or JSON. `reader`
opens such a file, or an author's own notes (`markdown`), as the statements in `canon`. `check`
finds the passages that contradict them, offline.
"""
