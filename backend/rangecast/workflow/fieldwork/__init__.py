"""The field loop: proposing survey sites, and learning from what was found there."""
