"""A study's note, stored as Optuna Dashboard stores it.

The dashboard has `save_note` for this, but importing that brings in scikit-learn and all of SciPy's
statistics. That takes longer than a small sweep's runs.
"""

from itertools import zip_longest

from optuna.storages import BaseStorage

_VERSION, _PIECE = "dashboard:note_ver", "dashboard:note_str:"
_PIECE_LENGTH = 2045


def save_note(storage: BaseStorage, study_name: str, markdown: str) -> None:
    """Replace the study's note. An attribute cannot be deleted, so surplus pieces are emptied."""
    study = storage.get_study_id_from_name(study_name)
    earlier = storage.get_study_system_attrs(study)
    earlier_pieces = [key for key in earlier if key.startswith(_PIECE)]
    storage.set_study_system_attr(study, _VERSION, earlier.get(_VERSION, 0) + 1)
    pieces = [markdown[at : at + _PIECE_LENGTH] for at in range(0, len(markdown), _PIECE_LENGTH)]
    for number, (piece, _) in enumerate(zip_longest(pieces, earlier_pieces, fillvalue="")):
        storage.set_study_system_attr(study, f"{_PIECE}{number}", piece)
