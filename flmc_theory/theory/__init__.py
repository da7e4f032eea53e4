"""The decomposition, the bound, its assumptions and the verdicts."""
