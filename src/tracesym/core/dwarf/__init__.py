"""Looking addresses up in DWARF 2 to 5, reading as little of it as possible.

Section and table numbers are those of the DWARF 5 standard. From the bottom up: `forms` decodes a
value, `entries` an entry, and `units` a unit's header, strings and addresses. `ranges` says which
of the wanted addresses an entry covers, `scopes` finds their functions, `line_program` their
lines, and `calls` joins the two.
"""
