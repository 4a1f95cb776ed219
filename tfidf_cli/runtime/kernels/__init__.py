"""Inner loops, compiled by `runtime.native`. Callers allocate and validate; a kernel makes one pass."""

# One process compiles each group of modules. They take about equally long, and share few helpers.
COMPILE_GROUPS = (("dual", "linear", "copies", "ragged"), ("counting", "hashing", "sketching", "text"))
COMPILED_ON_DEMAND = ("sparse", "tracing")  # most users never need these, so they do not slow the first run
