"""The search behind `tune`."""
