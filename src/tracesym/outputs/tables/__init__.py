"""Tidy tables, for pandas, DuckDB and R, and the way back from them."""
