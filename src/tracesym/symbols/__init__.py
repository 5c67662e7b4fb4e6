"""From frames to lines: symbolizers, address correction, the symbol table and coverage."""
