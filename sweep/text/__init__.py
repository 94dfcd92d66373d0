"""Text on its way in and out, in which users' words stay words."""
