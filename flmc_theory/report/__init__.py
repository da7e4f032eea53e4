"""Verdicts in words: their reasons, the summary, the page and the LaTeX."""
