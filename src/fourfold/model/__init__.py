"""What every other package shares: tasks, trials, the metric table and the rules for comparing values."""

from time import time_ns

IMPORTED_AT_NS = time_ns()
"""When this process began to load Fourfold. A file that changed later may not be the code that runs."""
