"""Turning a trace into profiles: selecting samples, summing them, and naming their frames."""
