"""Reading any source as batches of documents, and writing records."""
