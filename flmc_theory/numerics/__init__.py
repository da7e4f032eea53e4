"""Numerical tools that know nothing of FLA."""
