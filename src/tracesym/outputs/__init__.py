"""What is written, with a module or a package for each format."""
