"""Problems: the built-in ones, and users' tables with their splits."""
