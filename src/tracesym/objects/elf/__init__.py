"""ELF files: their sections, their symbol tables and their DWARF."""
