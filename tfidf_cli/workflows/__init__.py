"""One file for each job that a user can ask for. Each returns a dataclass, from which `json_form` makes the JSON."""
