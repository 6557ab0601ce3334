"""The checks and benchmarks that travel in the GPU bundle."""
