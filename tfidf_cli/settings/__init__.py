"""What the user can set. Each setting is declared once, and is a flag, a YAML key and a Python keyword.

Nothing here imports a numerical library, so that `--help` stays quick.
"""
