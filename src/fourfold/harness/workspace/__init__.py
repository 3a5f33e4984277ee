"""The workspace of a coding task: its copy for one trial, what the agent changed in it, and its grading."""
