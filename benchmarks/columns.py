"""The table of columns in docs/results.md, from their declarations."""

from typing import Any

import pyarrow as pa

from benchmarks.printing import markdown, put_in_docs
from sweep.methods.record import OUTCOME, PLACE
from sweep.store.schema import schema_for


def _in_words(kind: Any) -> str:
    if pa.types.is_list(kind):
        return f"list of {_in_words(kind.value_type)}"
    if pa.types.is_struct(kind):
        return f"({', '.join(f'`{field.name}`' for field in kind)})"
    return str(kind)


def table() -> str:
    declared = PLACE | OUTCOME
    rows = [
        [f"`{field.name}`", _in_words(field.type), declared[field.name].meaning]
        for field in schema_for({})
    ]
    return markdown(["column", "type", "meaning"], rows)


if __name__ == "__main__":
    put_in_docs("results.md", "columns", table())
