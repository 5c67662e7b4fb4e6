"""Sample profiles for a compiler's profile-guided optimization (AutoFDO)."""
