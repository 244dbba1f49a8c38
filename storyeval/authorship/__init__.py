"""Who wrote which part of a story, after CollabStory."""
