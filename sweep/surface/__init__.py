"""A model of the score over an entry's space, for the search and for its explanation."""
