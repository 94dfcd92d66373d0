"""A tabu search for short, exact formulas. Its loops are in `search` and `walk`.

`moves` lists what a walk tries, `archive` says what is kept, and `heuristics` has the numbers.
docs/concise-search.md and docs/concise-choice.md explain the method, in these files' words.
"""
