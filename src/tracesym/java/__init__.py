"""Restoring the original names of obfuscated Java frames, classes and fields."""
