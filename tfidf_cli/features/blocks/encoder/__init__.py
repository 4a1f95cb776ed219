"""Sentence embeddings from a frozen, pretrained network. Its libraries are the extra `encoder`."""
