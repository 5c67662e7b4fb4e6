"""Address lookup in DWARF 2 to 5, reading as little of the DWARF as possible.

Section and table numbers refer to the DWARF 5 standard. From the bottom up: `forms` decodes a
value, `abbreviations` and `entries` decode an entry, and `units` decodes a unit's header, strings
and addresses. `ranges` finds the requested addresses that an entry covers, `scopes` finds their
functions, `line_program` finds their lines, and `calls` joins the functions with the lines.

`scopes` and `line_program` run without the GIL, so their loops store only numbers.
"""
