"""A tabu search for short, exact formulas. Its loops are in `search` and `walk`.

docs/concise.md explains the method, in the words that these files use.
"""
