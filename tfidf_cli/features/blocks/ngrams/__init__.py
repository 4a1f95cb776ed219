"""Word and character n-grams."""
