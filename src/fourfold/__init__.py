"""Evaluate LLM agents on outcome, process, tool use and safety, with cost."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that an agent that only needs `tool`
# does not load the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
