"""Finding the symbol files of libraries."""
