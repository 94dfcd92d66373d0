"""What the methods paragraph says of the problems: which, how they were altered, and whose."""

from collections import defaultdict
from typing import Any

from sweep.data.laws import built_in_laws
from sweep.store.manifest import Manifest
from sweep.text.phrases import listed

_CREDITS = {
    "feynman-": "Feynman's problems are from Udrescu and Tegmark (2020)",
    "strogatz-": "Strogatz's problems are from La Cava, Danai and Spector (2016)",
}


def problem_sentences(manifest: Manifest) -> list[str]:
    sentences = []
    if (tuning := manifest.problems_of("search")) != manifest.problems_of("confirm"):
        sentences.append(f"Search and race ran on {', '.join(tuning)}.")
    defined: dict[str, Any] = manifest.sweep["problems"]
    tables = {name: each for name, each in defined.items() if isinstance(each, dict)}
    sentences += [_formula(name, each) for name, each in tables.items() if each.get("ranges")]

    altered = defaultdict(list)
    for name, each in tables.items():
        for alteration in _alterations(each):
            altered[alteration].append(name)
    sentences += [
        f"{_subject(names, list(defined))} had {text}." for text, names in altered.items()
    ]
    if manifest.noise:
        sentences.append(
            "Noise was Gaussian and on the training target alone, with a standard deviation of "
            "that share of its root mean square."
        )
    built_in = [name for name in defined if name.partition("@")[0] in built_in_laws()]
    families = {f"{name.partition('-')[0]}-" for name in built_in}
    credits = [text for family, text in _CREDITS.items() if family in families]
    if credits:
        sentences.append(f"{listed(credits)}, as used in SRBench (La Cava et al., 2021).")
    return sentences


def _formula(name: str, defined: dict[str, Any]) -> str:
    ranges = [
        f"{variable} from {low:.15g} to {high:.15g}" for variable, low, high in defined["ranges"]
    ]
    return f"The problem {name} was {defined['law']}, drawn uniformly with {listed(ranges)}."


def _alterations(defined: dict[str, Any]) -> list[str]:
    if "data" in defined:
        return ["inputs and target standardised"] if defined.get("standardised") else []
    found = [f"{defined['rows']:,} training rows"] if defined["rows"] else []
    return found + ([f"noise {defined['noise']:g}"] if defined["noise"] else [])


def _subject(names: list[str], every: list[str]) -> str:
    if len(names) == len(every) > 1:
        return "All problems"
    for family in ("feynman-", "strogatz-"):
        members = [name for name in every if name.startswith(family) and name in built_in_laws()]
        if len(names) > 1 and names == members:
            return f"All of {family.removesuffix('-').capitalize()}'s problems"
    return f"The problem{'s' if len(names) > 1 else ''} {listed(names)}"
