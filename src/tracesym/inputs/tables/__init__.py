"""Reading tidy tables, and the schema that their writer shares."""
