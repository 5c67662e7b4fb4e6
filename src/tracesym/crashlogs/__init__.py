"""Reading crash logs: naming their native and Java frames, and grouping their crashes by cause."""
