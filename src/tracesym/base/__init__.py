"""What any program needs: errors, limits, files, containers, the cache and the process pool."""
