"""File formats other than the trace: bytes in, values out."""
