"""Semantic tabu search (Kronberger and Beham). The paper's loop is in `search`."""
