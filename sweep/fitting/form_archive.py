"""The filled forms that one search has found, scored as `concise` scores its formulas."""

import math
from dataclasses import dataclass, replace

import numpy as np

import engine
from sweep.fitting.noise import basis_of, misfit, noise_sizes
from sweep.fitting.sharing import has_room, with_sharing
from sweep.forms.descent import Sample
from sweep.forms.filling import Filled
from sweep.forms.form import CALL
from sweep.forms.model import Model
from sweep.forms.symmetries import ROUNDING
from sweep.formula.terms import Term, walk

_OWN_FUNCTION = 1.5  # Its cost, as that of exp.
_POLE = 10.0  # Nats, for a divisor that passes through 0.
_FRONT_STEP = 0.99  # A costlier formula must lower the error to this share.
_HOPELESS = 25.0  # Nats behind the best. Sharing and tidying a constant gain less, for each.
_RIVAL_NATS = 3.0
_MOST_RIVALS = 5
_WITHIN = 1e-3  # A form's slopes that leave this share outside another's span lie within it.


@dataclass(frozen=True, eq=False)
class FormMember:
    """A filled form, with its constants fitted. `engine.Member` explains the fields."""

    filled: Filled
    error: float
    cost: float
    score: float
    is_safe: bool
    noise_gain: float
    is_rival: bool = False


class FormArchive:
    """Keeps the best fit of each form that it is shown."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.fits = 0  # About how many it has made.
        self._members: dict[Term, FormMember] = {}
        self._seen: dict[Term, float] = {}  # The error of each form, before it was tidied.

    @property
    def ranked(self) -> list[FormMember]:
        return sorted(self._members.values(), key=lambda member: member.score)

    def take_over(self, filled: Filled) -> None:
        """Fit a form that was settled on other rows, and keep it."""
        self.fits += 1
        self._keep(self._member(*filled.refitted(self.sample)))

    def consider(self, filled: Filled) -> None:
        """Fit a new form. If it could be the best or on the front, settle it and keep it."""
        self.fits += 1
        if not has_room(filled.model, self.sample):
            filled = filled.with_model(filled.model.with_differing(frozenset()))
        filled, error = filled.refitted(self.sample)
        term, constants = filled.model.form.term, filled.model.values.shape[1]
        if not error < _FRONT_STEP * self._seen.get(term, math.inf):
            return
        self._seen[term] = error
        member, ranked = self._member(filled, error), self.ranked
        is_near = member.score < ranked[0].score + _HOPELESS * constants
        is_cheaper = member.cost < ranked[0].cost
        if not ((is_near or is_cheaper) and self._is_on_front(member, ranked, slack=1.1)):
            return
        if len(filled.model.values) > 1:
            self.fits += constants * constants
            if has_room((apart := filled.with_own_scales_apart()).model, self.sample):
                filled, _ = apart.tidied(self.sample, error)
            model, error = with_sharing(filled.model, self.sample)
            filled = filled.with_model(model)
        self.fits += constants
        self._keep(self._member(*filled.tidied(self.sample, error)))

    def members(self) -> list[FormMember]:
        """The best one, and then those of the front and its rivals."""
        best, *others = ranked = self.ranked
        rivals: list[FormMember] = []
        for member in others if best.error > ROUNDING else ():
            is_near = member.is_safe and member.score < best.score + _RIVAL_NATS
            if is_near and not any(self._holds(member, each) for each in (best, *rivals)):
                rivals.append(member)
        rivals = rivals[:_MOST_RIVALS]
        front = [each for each in others if each not in rivals and self._is_on_front(each, ranked)]
        return [best, *front, *(replace(each, is_rival=True) for each in rivals)]

    def _keep(self, member: FormMember) -> None:
        term = member.filled.model.form.term
        if term not in self._members or member.score < self._members[term].score:
            self._members[term] = member

    def _member(self, filled: Filled, error: float) -> FormMember:
        model, sample = filled.model, self.sample
        rows, constants = len(sample.y), model.values.shape[1]
        share = error / sample.variation
        calls = sum(term.operation == CALL for term in walk(model.form.term))
        cost = sum(fill.cost for fill in filled.fills) + constants + _OWN_FUNCTION * calls
        # Craven and Wahba's generalised cross-validation stands in for leaving out each row.
        left_out = share * (rows / max(rows - model.parameters, 0.5)) ** 2
        score = max(rows - constants, 1) / 2 * math.log(left_out + ROUNDING / 100)
        score += engine.price_of_cost(rows) * cost
        score += math.log(rows) / 4 * (model.parameters - constants)
        gain = self._gain_from_uneven_noise(model) if ROUNDING < share < math.inf else 0.0
        has_pole = model.has_pole(sample.x, sample.experiments)
        is_safe = all(fill.is_safe for fill in filled.fills) and not has_pole
        return FormMember(filled, share, cost, score - gain + _POLE * (not is_safe), is_safe, gain)

    @np.errstate(all="ignore")
    def _gain_from_uneven_noise(self, model: Model) -> float:
        """In nats. Without it, terms that bend to the noisiest rows would seem worth their cost."""
        sample = self.sample
        if np.ptp(sample.weights):  # The loss has its own account of the noise.
            return 0.0
        values, jacobian = model.linearised(sample.x, sample.experiments)
        if not (np.isfinite(jacobian).all() and 0 < model.parameters < len(values) / 2):
            return 0.0
        residuals = sample.weights * (sample.y - values)
        basis = basis_of(sample.weights[:, None] * jacobian)
        sizes = noise_sizes(residuals, basis, values, sample.weights)
        gain = misfit(residuals, basis, np.ones(len(values))) - misfit(residuals, basis, sizes)
        return gain if math.isfinite(gain) else 0.0

    @staticmethod
    def _is_on_front(member: FormMember, all_members: list[FormMember], slack: float = 1) -> bool:
        cheaper = (each for each in all_members if each is not member and each.cost < member.cost)
        lowest = min((each.error for each in cheaper), default=math.inf)
        return member.error + ROUNDING < _FRONT_STEP * slack * lowest

    def _holds(self, member: FormMember, other: FormMember) -> bool:
        """Whether a form can do all that another does, and so is that one with a part added."""
        if abs(member.error - other.error) < _WITHIN * other.error:
            return True
        sample = self.sample
        own, theirs = (
            each.filled.model.linearised(sample.x, sample.experiments).jacobian
            for each in (member, other)
        )
        if not (np.isfinite(own).all() and np.isfinite(theirs).all()):
            return True
        own, theirs = basis_of(own), basis_of(theirs)
        return bool(np.linalg.norm(theirs - own @ (own.T @ theirs)) < _WITHIN)
