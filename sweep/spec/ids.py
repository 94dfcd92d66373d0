"""Identifiers and seeds, derived from content alone."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    """16 hexadecimal digits that depend on the values, and not on the order of their keys."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def derive_seed(*parts: Any) -> int:
    """Below 2**52, so that it survives every program that holds numbers as floats."""
    return int(digest(*parts)[:13], 16)
