"""Studies: sweeps of a setting, run in parallel, stored point by point and judged."""
