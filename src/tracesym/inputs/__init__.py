"""Recordings and profiles, with a reader for each format."""
