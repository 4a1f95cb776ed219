"""The container that vectorizers, features and models share: an uncompressed .npz with a JSON header."""
