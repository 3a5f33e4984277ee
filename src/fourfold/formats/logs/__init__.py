"""The log formats, one module for each. A module declares its `FORMAT`, and `formats/registry.py` lists it."""
