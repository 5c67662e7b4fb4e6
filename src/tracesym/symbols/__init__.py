"""Turning frames into lines: symbolizers, address correction, the symbol table and coverage."""
