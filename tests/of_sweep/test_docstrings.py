"""What `help` shows for the public classes and functions is complete, and its examples run."""

import doctest
import inspect
import re

import pytest

import engine
import sweep
from sweep.formula import Formula
from sweep.results import Results

PUBLIC = [
    engine.Algorithm,
    *engine.ALGORITHMS.values(),
    engine.Evaluator,
    engine.Fit,
    engine.Grammar,
    engine.Problem,
    engine.Result,
    engine.run,
    sweep.Budget,
    sweep.Fitted,
    sweep.Step,
    sweep.SymbolicRegressor,
    sweep.check_algorithm,
    sweep.load,
    sweep.merge,
    sweep.run,
    Formula,
    Results,
]


@pytest.fixture(params=PUBLIC, ids=lambda each: f"{each.__module__}.{each.__name__}")
def public(request):
    return request.param


def section(public, title):
    """The text under a heading of the object's own docstring, or none if it has no such heading."""
    _, *parts = re.split(r"^(\w+)\n-{3,}\n", inspect.cleandoc(public.__doc__), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True)).get(title, "")


def described(public, title):
    """The names in a section that have an indented description under them."""
    entries = re.findall(
        r"^(\w+(?:, \w+)*)(?: : .+)?\n    \S", section(public, title), re.MULTILINE
    )
    return {name for entry in entries for name in entry.split(", ")}


def test_the_first_line_is_a_whole_sentence(public):
    # `symsweep list` shows an algorithm's first line alone.
    summary = inspect.cleandoc(public.__doc__).split("\n\n")[0]
    assert "\n" not in summary
    assert summary.endswith(".")


def test_every_parameter_is_described_here_or_on_a_public_base(public):
    names = set()
    for owner in getattr(public, "__mro__", [public]):
        if owner in PUBLIC:
            names |= described(owner, "Parameters") | described(owner, "Attributes")
    assert set(inspect.signature(public).parameters) - names == set()


def test_every_described_parameter_exists(public):
    assert described(public, "Parameters") <= set(inspect.signature(public).parameters)


def test_the_example_runs_as_shown(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # It gets no names from its module, so that it also runs when it is pasted into a prompt.
    example = doctest.DocTestParser().get_doctest(
        section(public, "Examples"), {"__name__": "__main__"}, public.__name__, None, None
    )
    messages = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=messages.append)
    assert outcome.attempted > 0
    assert outcome.failed == 0, "".join(messages)
