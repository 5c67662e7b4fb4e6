"""The command line: one module per command. Only this package prints or exits.

`--help` imports all of it, so it puts off slow imports.
"""
