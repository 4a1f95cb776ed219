"""Choosing rows to label: stream the pool down to some `candidates`, and pick those that give the best `coverage`."""
