"""The writers of output files, with a module or a package for each format."""
