"""How `make docs` builds the manual. Nothing here, or in the built site, needs a network."""

project = "symsweep"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# Headings get the anchors that a git host gives them, so one link serves there and on the site.
myst_heading_anchors = 3
smartquotes = False

default_role = "literal"  # Docstrings put code in single backticks.
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give the types, in plainer words.
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_theme_options = {"light_css_variables": {"code-font-size": "0.75rem"}}  # Fits 96 columns.
html_title = project
html_copy_source = False
html_show_copyright = False
