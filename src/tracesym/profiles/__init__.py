"""Turning a trace into profiles: selecting samples, drafting a profile, and finishing its names."""
