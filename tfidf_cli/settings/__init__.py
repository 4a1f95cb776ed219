"""What the user can set. Nothing here imports a numerical library, so `--help` stays quick."""
