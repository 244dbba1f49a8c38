"""Who wrote what in stories by several authors, after CollabStory (Venkatraman et al., 2025).

A method (`methods`) learns to tell authors apart on short stretches of text. Attribution uses it
as it is. The other tasks, and `changes`, ask whether its verdicts differ along a story.
"""
