"""Files, threads, signals and optional dependencies."""
