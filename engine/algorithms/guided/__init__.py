"""Tabu search with our additions to the paper. They are parts, which `parts.py` lists.

docs/guided.md derives the mathematics, in the symbols that these files use.
"""
