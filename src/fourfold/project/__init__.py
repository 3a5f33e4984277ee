"""The user's project: its settings, its tools and its own Python."""
