"""Ragged arrays of strings, integers and sparse rows, and hash tables over them."""
