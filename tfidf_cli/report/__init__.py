"""Results as people and programs read them. Each module gives text or bytes; none prints."""
