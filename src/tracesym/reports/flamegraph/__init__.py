"""A flame graph as one HTML file."""
