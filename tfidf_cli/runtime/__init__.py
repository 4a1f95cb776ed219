"""How work is done: arrays, their compiled inner loops, and the threads or cluster that run them.

Only this package knows whether work is local or on a cluster.
"""
