"""The parsing of crash logs, and the symbolization of their native frames."""
