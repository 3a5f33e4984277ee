"""The kinds of agent that can be run, one module for each."""
