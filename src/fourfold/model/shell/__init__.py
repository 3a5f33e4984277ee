"""Shell commands and file paths in tool calls, for the `shell` and `path` patterns."""
