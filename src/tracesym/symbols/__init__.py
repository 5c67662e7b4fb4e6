"""Symbolizing frames: symbolizers, address correction, the results, and what remains unnamed."""
