"""Formulas as sums of products, the form in which their constants are fitted."""
