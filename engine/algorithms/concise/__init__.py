"""A tabu search for short, exact formulas. Its loops are in `search` and `walk`.

`moves` lists what a walk tries, `archive` says what is kept, and `heuristics` has the numbers.
docs/concise.md explains the method, in the words that these files use.
"""
