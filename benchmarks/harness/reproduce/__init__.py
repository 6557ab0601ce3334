"""Quality experiments: what `benchmarks/reproduce` runs."""
