"""X1, X2, X3 and π by simulation."""
