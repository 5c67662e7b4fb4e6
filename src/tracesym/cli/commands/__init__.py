"""A module for each command. They use the public API alone."""
