"""Words, sentences, scenes, quotes, and the models that read them."""
