"""The reader for tidy tables, and the schema that it shares with the writer."""
