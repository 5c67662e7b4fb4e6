"""The public names, in parts, so that a job waits only for the imports that it needs."""

PARTS = "loading", "symbolizing", "exporting", "reporting"
"""Each is a module with an `__all__`. The most often used come first."""
