"""The sampler that an entry asks for."""

from sweep.methods.method import Settings
from sweep.spec import Entry, Sweep
from sweep.tuning.study.sampler import GridSampler, Sampler
from sweep.tuning.study.tpe import TpeSampler


def sampler_for(sweep: Sweep, entry: Entry, known: dict[int, Settings]) -> Sampler:
    if entry.sampler == "model":
        from sweep.tuning.study.model import ModelSampler  # SciPy's optimisers are slow to import.

        return ModelSampler(sweep, entry, known)
    return (GridSampler if entry.sampler == "grid" else TpeSampler)(sweep, entry, known)
