"""The command line: one module per command. Only this package prints or exits.

`--help` imports the whole package, so slow imports belong inside functions.
"""
