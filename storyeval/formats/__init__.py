"""A file's bytes as rows or text: tables, books and TOML. Nothing here knows about stories."""
