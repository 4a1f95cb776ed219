"""From text to tokens, n-grams and weights. Nothing here learns from labels."""
