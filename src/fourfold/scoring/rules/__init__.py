"""Deciding rules. `history.py` decides one call or message, for scoring and for the guard of a live trial."""
