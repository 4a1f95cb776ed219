"""Inner loops, compiled by `tfidf_cli.native`. Callers allocate and validate; a kernel makes one pass."""
