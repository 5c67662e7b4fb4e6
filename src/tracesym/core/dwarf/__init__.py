"""Looking addresses up in DWARF 2 to 5, reading as little of it as possible."""
