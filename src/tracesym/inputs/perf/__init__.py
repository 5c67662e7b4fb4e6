"""Readers for the recordings of Linux perf and simpleperf."""
