"""A model is a vectorizer, a scorer and a decision. This package fits the last two, given the rows to fit them on."""
