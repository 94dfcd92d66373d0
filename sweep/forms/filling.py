"""A form whose unknown functions have been filled in, each with a model of its arguments."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import engine
from sweep.forms.descent import Sample, refitted
from sweep.forms.form import CALL, Form, is_affine, new_names, rebuilt, substituted, variable
from sweep.forms.model import Model
from sweep.forms.slopes import differentiate
from sweep.forms.symmetries import ROUNDING
from sweep.formula.terms import Term, combine, number, unsigned, walk

_REACH = 2.6  # In standard errors. A true value lies further off once in a hundred times.
_VAGUEST = 0.05  # The standard error up to which hitting ±1, or a half exponent, means something.
_REDUNDANT = 1e-7  # A slope with less than this share outside the others' span is theirs.


@dataclass(frozen=True, eq=False)
class Fill:
    """What stands for one unknown function."""

    model: Model  # Its inputs are the function's arguments.
    cost: float  # Without its constants.
    is_safe: bool = True
    tree: engine.Tree | None = None  # As the search found it. A first, linear fill has none.


@dataclass(frozen=True, eq=False)
class Filled:
    """A form with the values of its own constants, and a fill for each of its unknowns."""

    outline: Model
    fills: tuple[Fill, ...]

    @cached_property
    def model(self) -> Model:
        """The whole. Its constants are the outline's, and then those of each fill."""
        form, parts = self.outline.form, self._parts
        further = sum(fill.model.values.shape[1] for fill in self.fills)
        names = (*form.constants, *itertools.islice(form.new_names(), further))
        differing = (
            start + index
            for start, part in zip(self._starts, parts, strict=False)
            for index in part.differing
        )
        whole = replace(form, term=self._term(), constants=names)
        return Model(whole, np.hstack([part.values for part in parts]), frozenset(differing))

    def with_model(self, model: Model) -> "Filled":
        """With the values of a model of the whole."""
        outline, *others = (
            Model(
                part.form,
                model.values[:, start:end],
                frozenset(index - start for index in model.differing if start <= index < end),
            )
            for part, (start, end) in zip(
                self._parts, itertools.pairwise(self._starts), strict=True
            )
        )
        fills = (replace(fill, model=each) for fill, each in zip(self.fills, others, strict=True))
        return Filled(outline, tuple(fills))

    def with_fill(self, unknown: int, fill: Fill) -> "Filled":
        return replace(self, fills=(*self.fills[:unknown], fill, *self.fills[unknown + 1 :]))

    def refitted(self, sample: Sample) -> tuple["Filled", float]:
        model, error = refitted(self.model, sample)
        return self.with_model(model), error

    @np.errstate(all="ignore")
    def working_sample(self, unknown: int, sample: Sample) -> Sample:
        """A table of one unknown's arguments, and of the values that it should have.

        A step of Gauss and Newton's method gives those: the present value, plus the residual over
        the slope of the whole. Under that slope as a weight, its errors are those of the whole.
        """
        whole = self.model
        variables = [*whole.variables(sample.x, sample.experiments), np.float64(0)]
        nudge = len(variables) - 1

        def on_rows(term: Term) -> engine.Floats:
            value = differentiate(replace(whole.form, term=term).plain, variables).value
            return np.broadcast_to(value, len(sample.y))

        nudged = replace(whole.form, term=self._term({unknown: variable(nudge)}))
        value, slopes = differentiate(nudged.plain, variables, [nudge])
        slope = slopes.get(nudge, 0.0)
        x = np.column_stack([on_rows(each) for each in self.calls[unknown].arguments])
        wanted = self.fills[unknown].model.predict(x, sample.experiments)
        wanted += (sample.y - value) / slope
        return Sample(x, wanted, sample.weights * np.abs(slope), sample.experiments)

    def tidied(self, sample: Sample, error: float) -> tuple["Filled", float]:
        """With numbers for the fills' constants that are redundant, or as good as simple."""
        current = self
        noise = error / max(len(sample.y) - self.model.parameters, 1)
        room = _REACH**2 * noise + ROUNDING * sample.variation
        for unknown, fill in reversed(list(enumerate(self.fills))):
            for index in reversed(range(fill.model.values.shape[1])):
                for values in current._simple_values(unknown, index, sample, noise):
                    trials = (current._with_number(unknown, index, each) for each in values)
                    fits = (trial.refitted(sample) for trial in trials)
                    if good := [fit for fit in fits if fit[1] <= error + room]:
                        current, error = min(
                            good, key=lambda fit: (fit[0].outline.values < 0).sum()
                        )
                        break
        return current, error

    def with_own_scales_apart(self) -> "Filled":
        """The outline's linear constants differ between experiments, so that no fill's need to."""
        form = self.model.form
        own = range(len(self.outline.form.constants))
        linear = {index for index in own if is_affine(form.plain, [len(form.inputs) + index])}
        return replace(self, outline=self.outline.with_differing(self.outline.differing | linear))

    def _with_number(self, unknown: int, index: int, value: float) -> "Filled":
        fill = self.fills[unknown]
        return self.with_fill(unknown, replace(fill, model=fill.model.with_numbers({index: value})))

    @np.errstate(all="ignore")
    def _simple_values(
        self, unknown: int, index: int, sample: Sample, noise: float
    ) -> list[list[float]]:
        """Those that are worth a try for one constant, in turns. Those of one turn compete."""
        own, whole = self.fills[unknown].model, self.model
        places = np.unique(whole.places[:, self._starts[unknown + 1] + index])
        jacobian = sample.weights[:, None] * whole.linearised(sample.x, sample.experiments).jacobian
        sizes = np.linalg.norm(jacobian, axis=0)
        if not (np.isfinite(sizes).all() and sizes[places].all()):
            return []
        jacobian /= np.where(sizes > 0, sizes, 1)
        others, column = np.delete(jacobian, places, axis=1), jacobian[:, places]
        new = np.linalg.norm(column - others @ np.linalg.lstsq(others, column, _REDUNDANT)[0])
        value = float(own.values[0, index])
        is_added = any(
            _is_summand(each, own.form.constant(index)) for each in _reducible_sums(own.form)
        )
        neutral = [[0.0]] if is_added else []
        if new < _REDUNDANT:
            return [*neutral, [1.0, -1.0], [value]]
        if index in own.differing:
            return []
        if _is_summand(own.form.term, own.form.constant(index)):
            return neutral
        error = max(float(noise**0.5 / new / sizes[places[0]]), 1e-9 * abs(value))
        nearest = round(2 * value) / 2 if own.form.is_exponent(index) else math.copysign(1, value)
        is_hit = nearest and abs(value - nearest) < _REACH * error and error < _VAGUEST
        return [*neutral, [nearest]] if is_hit else neutral

    @property
    def calls(self) -> list[Term]:
        return self.outline.form.unknowns

    @property
    def _parts(self) -> list[Model]:
        return [self.outline, *(fill.model for fill in self.fills)]

    @cached_property
    def _starts(self) -> list[int]:
        """Where the constants of each part begin among those of the whole, and where all end."""
        return [0, *itertools.accumulate(part.values.shape[1] for part in self._parts)]

    def fill_term(self, unknown: int) -> Term:
        """One fill, in the variables of the whole."""
        own, first = self.fills[unknown].model.form, self._starts[unknown + 1]
        constants = (self.outline.form.constant(first + at) for at in range(len(own.constants)))
        return substituted(own.term, dict(enumerate([*self.calls[unknown].arguments, *constants])))

    def _term(self, added: dict[int, Term] | None = None) -> Term:
        terms = {call.value: self.fill_term(unknown) for unknown, call in enumerate(self.calls)}
        for unknown, term in (added or {}).items():
            function = self.calls[unknown].value
            terms[function] = combine("sum", [terms[function], term])

        def filled(term: Term) -> Term:
            return terms.get(term.value, term) if term.operation == CALL else _unbracketed(term)

        return rebuilt(self.outline.form.term, filled) if terms else self.outline.form.term


def linear_fill(arity: int, spans: list[tuple[float, float]]) -> Fill:
    """A linear function, from which a search can begin.

    It has a slope for the first arguments, one for each span. Those scale them to -1 to 1, where
    values of about 1 make a good start.
    """
    summands = []
    for column, (middle, half) in enumerate(map(_middle_and_half, spans)):
        centred = combine("sum", [variable(column), number(-middle)])
        scaled = combine("quotient", [centred, number(half)])
        summands.append(combine("product", [variable(arity + column), scaled]))
    summands.append(variable(arity + len(spans)))
    names = tuple(itertools.islice(new_names(()), len(summands)))
    form = Form(combine("sum", summands), argument_names(arity), names)
    return Fill(Model(form, np.ones((1, len(summands)))), cost=len(spans))


def in_own_units(fill: Fill, spans: list[tuple[float, float]]) -> Fill:
    """The same linear function without the scaling of its arguments."""
    middles, halves = np.reshape([_middle_and_half(span) for span in spans], (-1, 2)).T
    slopes = fill.model.values[:, :-1] / halves
    values = np.column_stack([slopes, fill.model.values[:, -1] - slopes @ middles])
    plain = linear_fill(len(fill.model.form.inputs), [(-1.0, 1.0)] * len(spans)).model.form
    offset = {len(spans)} if fill.model.differing else set()  # It takes a part of each slope.
    return replace(fill, model=Model(plain, values, fill.model.differing | offset))


def _middle_and_half(span: tuple[float, float]) -> tuple[float, float]:
    return (span[0] + span[1]) / 2, (span[1] - span[0]) / 2 or 1.0


def argument_names(arity: int) -> tuple[str, ...]:
    return tuple(f"u{column}" for column in range(arity))


def _reducible_sums(form: Form) -> list[Term]:
    """The whole, which may be one summand, and each sum within it that can lose a summand.

    A factor or a divisor of two summands cannot: t/(k + t) would become t/t.
    """
    terms = list(walk(form.term))
    products = (each for each in terms if each.operation in ("product", "quotient"))
    factors = [factor for each in products for factor in each.arguments]
    sums = (each for each in terms if each.operation == "sum")
    return [form.term, *(each for each in sums if len(each.arguments) > 2 or each not in factors)]


def _is_summand(whole: Term, constant: Term) -> bool:
    summands = whole.arguments if whole.operation == "sum" else [whole]
    return constant in map(unsigned, summands)


def _unbracketed(term: Term) -> Term:
    """a*(b/c) becomes a*b/c, and a + (b + c) becomes a + b + c."""
    if term.operation not in ("sum", "product"):
        return term
    whole, *others = term.arguments
    for other in others:
        if other.operation == "quotient" and term.operation == "product":
            above = _unbracketed(combine("product", [whole, other.arguments[0]]))
            whole = combine("quotient", [above, other.arguments[1]])
        else:
            parts = other.arguments if other.operation == term.operation else [other]
            whole = combine(term.operation, [whole, *parts])
    return whole
