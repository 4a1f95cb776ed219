"""Inner loops, compiled by `tfidf_cli.native`. Callers allocate and validate; a kernel makes one pass."""

# One process compiles each group. They take about equally long, and share few helpers.
GROUPS = (("dual", "linear"), ("counting", "hashing", "ragged", "text"))
