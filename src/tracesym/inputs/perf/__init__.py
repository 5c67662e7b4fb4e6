"""The recordings of Linux perf and of simpleperf."""
