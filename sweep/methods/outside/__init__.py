"""Methods that do not run on our engine: Operon, gplearn, any regressor, and users' adapters."""

from sweep.methods.outside.gplearn import Gplearn
from sweep.methods.outside.operon import Operon
from sweep.methods.outside.rival import Rival

RIVALS: dict[str, type[Rival]] = {"operon": Operon, "gplearn": Gplearn}


def rival_named(use: str) -> type[Rival] | None:
    """By its short name, or by its class's."""
    return next((rival for name, rival in RIVALS.items() if use in (name, rival.CLASS)), None)
