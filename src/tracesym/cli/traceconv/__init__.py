"""The stand-in for Perfetto's traceconv."""
