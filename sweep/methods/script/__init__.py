"""A class from a script or a notebook, as the plug-in file that says the same."""
