"""Jobs that users ask for, built from the layers below."""
