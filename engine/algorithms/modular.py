"""Algorithms whose steps a subclass can replace with kernels of its own."""

import dataclasses
import inspect
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from engine.algorithms.algorithm import Algorithm, SettingError, setting, suggestion
from engine.compiler.fingerprints import is_kernel, is_the_engines
from engine.compiler.steps import Layer, Own, new_own
from engine.evaluation.evaluator import Evaluator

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
    holds the numbers among the subclass's settings, and what its method `arrays` returns.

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
    _parts: ClassVar[dict[Any, tuple[Any, ...]]] = {}  # By step.

    def __init_subclass__(cls) -> None:
        """Gather the parts of the class and its bases. The nearest for a step count."""
        inherited = (getattr(base, "_parts", {}) for base in reversed(cls.__bases__))
        cls._parts = {step: each for parts in inherited for step, each in parts.items()}
        steps = {step.__name__: step for step in cls._steps}
        for name, member in vars(cls).items():
            if name in steps and is_kernel(member):
                raise TypeError(f"Write {name}: str = engine.parts(your_kernel).")
            if kernels := isinstance(member, dataclasses.Field) and member.metadata.get("parts"):
                if name not in steps:
                    raise TypeError(f"there is no step {name}. {suggestion(name, steps)}")
                cls._parts[steps[name]] = _checked(kernels, steps[name])

    def arrays(self, evaluator: Evaluator) -> dict[str, Any]:
        """The parts' memory, by name. It is made anew for each run."""
        return {}

    def _own(self, evaluator: Evaluator, *layers: Layer, **kept: Any) -> Own:
        """The steps' first argument. The subclass's parts lie above these built-in layers."""
        if is_the_engines(type(self)):
            return new_own(layers, (), kept)
        layers += tuple(Layer(*each, choice) for choice, each in enumerate(self._parts.items()))
        chosen = tuple(self._choice(*each) for each in self._parts.items())
        return new_own(layers, chosen, self._numbers() | self._arrays(evaluator) | kept)

    def _choice(self, step: Any, kernels: tuple[Any, ...]) -> int:
        names = [BUILT_IN, *(each.__name__ for each in kernels)]
        wanted = getattr(self, step.__name__)
        if isinstance(wanted, dataclasses.Field):
            raise TypeError(f"{type(self).__name__} needs @dataclass(frozen=True, kw_only=True).")
        if wanted not in names:
            raise SettingError(f"{step.__name__} cannot be {wanted!r}. {suggestion(wanted, names)}")
        return names.index(wanted)

    def _numbers(self) -> dict[str, Any]:
        """The subclass's own settings that a kernel can take. A tuple becomes an array."""
        built_in: Any = next(filter(is_the_engines, type(self).__mro__))
        numbers = {}
        for field in dataclasses.fields(self):
            if field.name not in built_in.__dataclass_fields__ and field.name[0] != "_":
                value = np.array(getattr(self, field.name))
                if value.dtype.kind in "bif":
                    numbers[field.name] = value if value.ndim else value.item()
        return numbers

    def _arrays(self, evaluator: Evaluator) -> dict[str, Any]:
        arrays = self.arrays(evaluator)
        if not isinstance(arrays, dict):
            raise TypeError('arrays() must return a dictionary, such as {"visits": np.zeros(10)}.')
        for name, value in arrays.items():
            if not isinstance(value, np.ndarray | np.generic | int | float | tuple):
                raise TypeError(f"arrays() gave a {type(value).__name__} as {name}. Give an array.")
        return arrays


def _checked(kernels: tuple[Any, ...], step: Any) -> tuple[Any, ...]:
    wanted = inspect.signature(step).parameters
    for each in kernels:
        if len(inspect.signature(each).parameters) != len(wanted):
            raise TypeError(
                f"as a part for {step.__name__}, {each.__name__} must take ({', '.join(wanted)})."
            )
    return kernels
