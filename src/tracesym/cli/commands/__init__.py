"""One module for each command. Commands use only the public API."""
