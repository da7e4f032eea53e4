"""The processes, and what is known of their laws before they are computed."""
