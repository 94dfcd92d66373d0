"""The samplers that an entry asks for."""

from collections.abc import Sequence

from sweep.spec import Entry, Sweep
from sweep.tuning.study.frugal import FrugalSearch
from sweep.tuning.study.model import ModelSampler
from sweep.tuning.study.sampler import GridSampler, Past, Sampler
from sweep.tuning.study.tpe import TpeSampler

_SAMPLERS = {"grid": GridSampler, "model": ModelSampler, "tpe": TpeSampler}


def samplers_for(sweep: Sweep, entry: Entry, pasts: list[Past]) -> Sequence[Sampler]:
    """One for each budget. Under `effort` they share a surface."""
    if entry.search.effort:
        return FrugalSearch(sweep, entry, pasts).samplers
    kind = _SAMPLERS[entry.search.sampler]
    return [kind(sweep, entry, *each) for each in zip(entry.budgets, pasts, strict=True)]
