"""Readers for symbol files, with a module or a package for each format."""
