"""One function a command: take what users have, chain the stages, return a result."""
