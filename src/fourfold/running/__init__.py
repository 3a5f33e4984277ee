"""A live run from its settings to its stored trials."""
