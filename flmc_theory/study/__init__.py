"""Sweeps: describing, running and storing them."""
