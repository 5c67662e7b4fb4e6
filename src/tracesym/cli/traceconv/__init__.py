"""A replacement for Perfetto's traceconv program."""
