"""The hot loops: bytes and arrays in, bytes and arrays out."""
