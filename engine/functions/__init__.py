"""The functions that a formula may hold. Each is one record in `table.py`."""
