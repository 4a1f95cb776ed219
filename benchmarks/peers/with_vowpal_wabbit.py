"""with_vowpal_wabbit.py FLAG...: what the `vw` program does with these flags."""

import sys

import vowpalwabbit

vowpalwabbit.Workspace(arg_list=["--quiet", *sys.argv[1:]]).finish()
