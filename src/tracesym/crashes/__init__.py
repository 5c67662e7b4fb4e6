"""Reading crash logs, and naming their frames."""
