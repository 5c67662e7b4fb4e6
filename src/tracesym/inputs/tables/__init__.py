"""Reading a profile from CSV, Parquet or DataFrame tables. The writer shares the schema."""
