"""Each suite is a function `run(corpora)` that yields tables."""
