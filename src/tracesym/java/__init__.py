"""Giving obfuscated Java frames, classes and fields their names back."""
