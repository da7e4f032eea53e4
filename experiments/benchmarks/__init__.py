"""flmc-theory timed beside what a researcher would otherwise write: `python -m experiments.benchmarks`."""
