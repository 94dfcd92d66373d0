"""Making runs, wherever that happens. Nothing here knows of Ray or of the results folder."""
