"""What a user of another tool would write. Each file runs as a script of its own."""
