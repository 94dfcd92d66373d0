from dataclasses import dataclass

import pytest

import engine


@dataclass(frozen=True)
class PlugIn:
    reject_poles: bool = True


@dataclass(frozen=True)
class OwnColony(engine.Abcp):
    pass


@dataclass(frozen=True)
class OwnTabu(engine.Tabu):
    pass


@pytest.mark.parametrize(
    ("algorithm", "names"),
    [
        (engine.Abcp(), {"abcp"}),
        (engine.Osgp(reject_poles=True), {"osgp"}),
        (engine.RandomSearch(), {"random"}),
        (engine.Tabu(), {"tabu"}),
        (engine.Tabu(mode="random", restart_gain=0.5), {"tabu"}),
        (engine.Tabu(mode="guided"), {"tabu", "guided"}),
        (engine.Tabu(refit_constants=True), {"tabu", "guided"}),
        (engine.Tabu(merge_scaling=True), {"tabu", "guided"}),
        (engine.Tabu(growth_rate=0.1), {"tabu", "guided"}),
        (engine.Tabu(restart_after=1), {"tabu", "guided"}),
        (engine.Tabu(reject_poles=True), {"tabu", "guided"}),
        (engine.Guided(), {"tabu", "guided"}),
        (engine.Guided(**engine.Tabu().settings()), {"tabu", "guided"}),
        (PlugIn(), set()),
        (OwnColony(), {"abcp"}),
        (OwnTabu(mode="guided"), {"tabu", "guided"}),
    ],
)
def test_an_algorithm_depends_on_the_shared_code_and_on_what_it_runs(algorithm, names):
    assert set(engine.revisions_of(algorithm)) == {"shared", *names}


def test_revisions_are_read_when_they_are_asked_for(monkeypatch):
    monkeypatch.setitem(engine.REVISIONS, "osgp", 99)
    assert engine.revisions_of(engine.Osgp())["osgp"] == 99


def test_every_algorithm_has_a_revision():
    assert set(engine.REVISIONS) == {"shared", *engine.ALGORITHMS}
