"""Semantic tabu search as Kronberger and Beham describe it. The paper's loop is in `search`."""
