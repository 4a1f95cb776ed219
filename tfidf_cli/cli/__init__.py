"""The command line, on typer. Only this package prints or exits, and it imports the rest only once a command runs."""
