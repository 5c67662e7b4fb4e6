"""Making profiles from a trace, and answers from profiles."""
