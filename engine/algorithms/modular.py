"""Algorithms whose steps a subclass can replace with kernels of its own."""

import dataclasses
import inspect
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from engine.algorithms.algorithm import Algorithm, SettingError, setting, suggestion
from engine.compiler.fingerprints import is_kernel, is_the_engines
from engine.compiler.names import as_name
from engine.compiler.steps import Layer, Own, new_own
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.recording import reserve

BUILT_IN = "built_in"


def parts(*kernels: Any, default: str | None = None) -> Any:
    """A setting that chooses what runs as one step: one of these kernels, or "built_in".

    Name the setting after the step. Its values are the kernels' names, and the first is its default
    unless you give another. See `Modular` for an example.
    """
    if not (kernels and all(map(is_kernel, kernels))):
        raise TypeError("parts() takes one or more functions under @engine.kernel.")
    names = BUILT_IN, *(each.__name__ for each in kernels)
    if len(set(names)) < len(names):
        raise TypeError(f"each part needs a name of its own, and these are {', '.join(names)}.")
    field = setting(default or names[1], "the part that runs as this step", choices=names)
    field.metadata = dict(field.metadata, parts=kernels)
    return field


@dataclass(frozen=True, kw_only=True)
class Modular(Algorithm):
    """The base of `Abcp`, `Tabu` and `Osgp`, whose steps can be replaced.

    A part is a kernel with the arguments of the step that it replaces. The first is `own`, which
    holds the numbers among the settings, and what its method `arrays` returns.

    Examples
    --------
    A colony that also accepts a child which is a little worse than its source:

    >>> from dataclasses import dataclass
    >>> import engine
    >>> @engine.kernel
    ... def lenient(own, rng, evaluator, colony, source, error):
    ...     return error < colony.errors[source] * (1 + own.slack)
    >>> @dataclass(frozen=True, kw_only=True)
    ... class Lenient(engine.Abcp):
    ...     accept: str = engine.parts(lenient)
    ...     slack: float = 0.01
    >>> Lenient().accept, Lenient(accept="built_in").accept
    ('lenient', 'built_in')
    """

    _steps: ClassVar[tuple[Any, ...]] = ()
    _diagnostics: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        steps = {step.__name__: step for step in cls._steps}
        for name, member in vars(cls).items():
            if kernels := isinstance(member, dataclasses.Field) and member.metadata.get("parts"):
                if name not in steps:
                    raise TypeError(f"there is no step {name}. {suggestion(name, steps)}")
                _check_arguments(kernels, steps[name])

    def arrays(self, evaluator: Evaluator) -> dict[str, Any]:
        """The parts' memory, by name. It is made anew for each run."""
        return {}

    def _own(self, evaluator: Evaluator, *layers: Layer, **kept: Any) -> Own:
        """The steps' first argument. The subclass's parts lie above these built-in layers."""
        if is_the_engines(type(self)):
            return new_own(layers, (), kept)
        for name in self._diagnostics:
            reserve(evaluator.recording, evaluator.tally, as_name(name))
        offered = {step: kernels for step in self._steps if (kernels := self._parts_for(step))}
        layers += tuple(Layer(*each, choice) for choice, each in enumerate(offered.items()))
        chosen = tuple(self._choice(*each) for each in offered.items())
        kept = self._numbers() | kept
        return new_own(layers, chosen, kept | self._arrays(evaluator, taken=kept))

    def _parts_for(self, step: Any) -> tuple[Any, ...]:
        """Those of the nearest class that declares any. A subclass may give another default."""
        name, cls = step.__name__, type(self)
        member, field = getattr(cls, name, None), self.__dataclass_fields__.get(name)
        if callable(member):
            raise TypeError(f"{name} is a step. Write {name}: str = engine.parts(your_kernel).")
        is_undeclared = field and isinstance(member, str) and member != field.default
        if isinstance(member, dataclasses.Field) or is_undeclared:
            raise TypeError(
                f"{cls.__name__} needs @dataclass(frozen=True, kw_only=True), and {name}: str."
            )
        fields = (vars(base).get("__dataclass_fields__", {}).get(name) for base in cls.mro())
        return next(filter(None, (each.metadata.get("parts") for each in fields if each)), ())

    def _choice(self, step: Any, kernels: tuple[Any, ...]) -> int:
        names = [BUILT_IN, *(each.__name__ for each in kernels)]
        wanted = getattr(self, step.__name__)
        if wanted not in names:
            raise SettingError(f"{step.__name__} cannot be {wanted!r}. {suggestion(wanted, names)}")
        return names.index(wanted)

    def _numbers(self) -> dict[str, Any]:
        """The settings that a kernel can take, in their declared types. A tuple is an array."""
        numbers = {}
        for name, given in self.settings().items():
            field, value = self.__dataclass_fields__.get(name), np.array(given)
            if field and value.dtype.kind in "bif" and not name.startswith("_"):
                if "float" in str(field.type):
                    value = value.astype(float)
                elif value.size == 0:
                    value = value.astype(int)
                numbers[name] = value if value.ndim else value.item()
        return numbers

    def _arrays(self, evaluator: Evaluator, taken: Collection[str]) -> dict[str, Any]:
        arrays = self.arrays(evaluator)
        if not isinstance(arrays, dict):
            raise TypeError('arrays() must return a dictionary, such as {"visits": np.zeros(10)}.')
        for name, value in arrays.items():
            if name in taken:
                raise TypeError(f"arrays() gave {name}, which own has already. Rename it.")
            if not isinstance(value, np.ndarray | np.generic | int | float | tuple):
                raise TypeError(f"arrays() gave a {type(value).__name__} as {name}. Give an array.")
        return arrays


def _check_arguments(kernels: tuple[Any, ...], step: Any) -> None:
    wanted = inspect.signature(step).parameters
    for each in kernels:
        if len(inspect.signature(each).parameters) != len(wanted):
            raise TypeError(
                f"as a part for {step.__name__}, {each.__name__} must take ({', '.join(wanted)})."
            )
