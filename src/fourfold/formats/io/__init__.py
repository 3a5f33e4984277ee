"""Files to plain values, whatever format they hold."""
