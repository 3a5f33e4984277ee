"""The client for the models that Fourfold asks itself, and the providers' wire formats."""
