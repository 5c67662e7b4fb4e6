"""The exit codes. Users' scripts rely on their values."""

DONE = 0
GATE_FAILED = 1
WRONG_USAGE = 2
UNUSABLE = 3
INCOMPLETE = 4
INTERRUPTED = 130
PIPE_CLOSED = 141
