"""Writing a trace with its symbols, in the forms that Perfetto loads."""
