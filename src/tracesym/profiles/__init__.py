"""From a trace to its profiles: choosing samples, drafting a profile, and finishing its names."""
