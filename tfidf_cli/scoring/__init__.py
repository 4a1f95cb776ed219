"""Metrics, statistics and gates. Nothing here knows how predictions were made."""
