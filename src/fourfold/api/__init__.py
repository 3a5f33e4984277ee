"""The public verbs, in modules that are named as the commands are."""
