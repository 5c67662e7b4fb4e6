"""Finding what keeps growing."""
