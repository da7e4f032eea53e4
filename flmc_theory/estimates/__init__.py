"""Means and distances, each with its interval."""
