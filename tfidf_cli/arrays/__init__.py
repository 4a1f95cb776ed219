"""Ragged arrays of strings, ids and numbers, and hash tables over them."""
