"""From text to a sparse matrix. Nothing here learns from labels."""
