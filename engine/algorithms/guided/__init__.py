"""Tabu search with our additions to the paper. Its loop is in `search`.

docs/guided.md derives the mathematics, in the symbols that these files use.
"""
