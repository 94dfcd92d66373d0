"""Formulas as flat trees: their symbols, their text, and how to create and vary them."""
