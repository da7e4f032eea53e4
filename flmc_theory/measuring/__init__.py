"""Choose a route, and give each quantity with its interval."""
