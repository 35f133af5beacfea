"""Time, memory and cache size. Run `python -m benchmarks --help`."""
