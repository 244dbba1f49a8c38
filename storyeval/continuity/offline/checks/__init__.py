"""One kind of contradiction a module. Each has `find(reading)`, and records the facts it reads.

`naming`, `stand_ins`, `stated_ages`, `tallies` and `ties` hold what checks are built from.
"""
