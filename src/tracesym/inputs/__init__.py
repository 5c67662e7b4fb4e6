"""Readers for recordings and profiles, one for each input format."""
