"""Sample profiles for a compiler to optimize by."""
