"""The readers that turn the lines of a report into a crash, one reader for each kind of report."""
