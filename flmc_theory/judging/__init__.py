"""A results table and theorems give verdicts, as data."""
