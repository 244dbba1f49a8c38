"""What answers a request: an OpenAI-compatible server, a local model or a function."""
