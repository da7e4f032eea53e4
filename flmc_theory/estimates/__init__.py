"""Means, distances and exponents, each with its interval."""
