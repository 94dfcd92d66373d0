"""Search, race and confirmation, and the driver that sees them through."""
