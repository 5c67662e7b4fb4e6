"""Reading a Perfetto trace again, on request, for its slices, thread states and frames."""
