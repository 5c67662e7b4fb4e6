"""The `leaks` report, which finds memory that keeps growing."""
