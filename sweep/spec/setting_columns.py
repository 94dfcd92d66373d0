"""Which column of the results holds each setting. Entries share the column of a name."""

from collections.abc import Collection
from typing import NamedTuple

from sweep.errors import InputError
from sweep.spec.columns import is_reserved
from sweep.spec.entry import Entry


class SettingColumns(NamedTuple):
    kinds: dict[str, str]  # By column, in an order that does not depend on the entries'.
    renamed: dict[str, dict[str, str]]  # By entry and setting, where the column has another name.


def setting_columns(entries: dict[str, Entry]) -> SettingColumns:
    kinds = {
        name: {key: setting.kind for key, setting in entry.columns.items()}
        for name, entry in entries.items()
    }
    return shared_columns(kinds, {name for name in entries if entries[name].method.has_fixed_names})


def shared_columns(
    entries: dict[str, dict[str, str]], with_fixed_names: Collection[str]
) -> SettingColumns:
    """From the kind of each entry's settings.

    A column is renamed where its name is taken, unless two of the user's own settings clash.
    """
    owners: dict[str, tuple[str, str, str]] = {}  # By lower-case name, since SQL ignores case.
    renamed: dict[str, dict[str, str]] = {name: {} for name in entries}
    for name in sorted(entries, key=lambda name: (name in with_fixed_names, name)):
        for key, kind in entries[name].items():
            column = key
            clashes = owners.get(key.lower(), (key, kind))[:2] != (key, kind)
            if is_reserved(key) or (clashes and name in with_fixed_names):
                column = renamed[name][key] = other_name(key, kind)
            first = owners.setdefault(column.lower(), (column, kind, name))
            if first[:2] != (column, kind):
                raise InputError(
                    f"{first[0]} ({first[1]}) of {first[2]} and {key} ({kind}) of {name} would "
                    "share a column. Rename one, or give both one type."
                )
    return SettingColumns({column: kind for column, kind, _ in owners.values()}, renamed)


def other_name(setting: str, kind: str) -> str:
    return f"{setting}_as_{kind.replace(' ', '_')}"
