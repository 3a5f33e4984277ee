"""Reading, scoring and keeping the trials of a run."""
