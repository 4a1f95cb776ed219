"""One file for each command. A command parses its flags, calls one workflow, and says how to show the result."""

COMMANDS = {  # by their heading in the help
    "The five stages": ("fit-vectorizer", "transform", "train", "evaluate", "predict"),
    "Finding a better model": ("tune", "select", "run", "compare"),
    "Understanding a model and its data": ("explain", "audit", "inspect"),
    "Using a model elsewhere": ("serve", "export"),
}
COMMAND_NAMES = [name for names in COMMANDS.values() for name in names]
