"""Linear classifiers: fitting them, calibrating them, and deciding from their scores."""
