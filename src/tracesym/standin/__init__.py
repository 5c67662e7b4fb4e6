"""What traceconv does, in terms of the library. Its command line is in cli/traceconv.py."""
