"""General-purpose code: errors, limits, files, containers, the cache and the process pool."""
