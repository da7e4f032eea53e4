"""X1, X2, X3 and π without sampling, for separable potentials."""
