"""The laws as weighted paths."""
