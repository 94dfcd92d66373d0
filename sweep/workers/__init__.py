"""Making runs, in this process or on Ray. Nothing here knows of phases or of the folder."""
