"""Working with scikit-learn. Only this package imports it."""
