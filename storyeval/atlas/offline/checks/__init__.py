"""One kind of contradiction a module. Each has `find(reading)`, and records the facts it reads."""
