"""Any source, read as batches of documents."""
