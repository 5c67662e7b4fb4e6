"""Leaks in Java heaps: objects that have ended but are still held, and objects that pile up."""
