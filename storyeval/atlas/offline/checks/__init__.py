"""One kind of contradiction a module. Each has `find(reading)`, and records the facts it reads.

`naming`, `stand_ins` and `ties` hold what the checks on names and on kinship are built from.
"""
