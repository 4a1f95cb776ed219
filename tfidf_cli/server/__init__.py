"""A model behind HTTP. Its libraries are the extra `serve`."""
