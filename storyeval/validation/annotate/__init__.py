"""A static page on which people rate or compare stories."""
