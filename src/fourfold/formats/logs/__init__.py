"""The log formats, one module for each."""
