"""The reports that analyze profiles, such as `top`, `diff` and `leaks`."""
