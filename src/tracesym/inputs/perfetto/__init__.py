"""Reading Perfetto traces: bytes in, interned frames and sample columns out."""
