"""A story's scenes, entities, facts and relations, and their export."""
