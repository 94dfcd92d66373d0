"""Fitting all constants of a formula at once, by Levenberg and Marquardt's method.

Each step solves (JᵀJ + λ·diag JᵀJ)·δ = Jᵀr, for the weighted residuals r and their Jacobian J. The
rows are taken in blocks, so that memory does not grow with the data.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.arrays import Floats, Records, record
from engine.compiler.jit import inline, kernel
from engine.compiler.simd import WIDTH, aligned, broadcast, if_less, load, padded, store, total
from engine.evaluation.budget import pay, read_clock_soon
from engine.evaluation.linear_algebra import add_multiple, dot, set_all, set_multiple
from engine.evaluation.passes import (
    FIRST_INPUT,
    JACOBIAN,
    SLOTS,
    TARGET,
    VALUE,
    WEIGHT,
    backward,
    forward,
)
from engine.functions.transcendental import exp_of
from engine.sums.parts import MOST_PARTS, Formula, Kind, NumberRole, children

# In evaluations, however many rows and constants there are.
PRICE_OF_VALUES = 1
PRICE_OF_DERIVATIVES = 2

_BLOCK = 256
_LEAST_DAMPING = 1e-14
_ATTEMPTS = 5  # At one step.
_SHORTER = 0.25
_LEAST_FREEDOM = 1e-12  # 1 - leverage. A row that has a constant to itself would give 0.
_LITTLE_FREEDOM = 0.02

_CONSTANT = record(
    part="i8",
    before="f8",  # Its value before the step.
    scale="f8",  # 1 / the norm of its column of J.
    slope="f8",  # Its entry of Jᵀr.
    step="f8",
)


class Fitter(NamedTuple):
    """Weighted rows, and the arrays in which formulas are fitted to them."""

    blocks: Floats  # By block, column and row. Padding repeats the first row, with weight 0.
    tape: Floats  # Of the block that was computed last.
    residual: Floats  # Row 0 is that block's, weighted. Row 1 is scratch.
    matrices: Floats  # JᵀJ, and the Cholesky factor of its scaled and damped form.
    constants: Records
    tally: Any  # The budget that pays for the passes.


def new_fitter(
    x: Floats, y: Floats, weights: Floats, tally: Any, block: int = _BLOCK, parts: int = MOST_PARTS
) -> Fitter:
    """A fitter for formulas of up to `parts` parts. Its error is Σ (weight·residual)²."""
    count = -(-len(y) // block)
    width = padded(-(-len(y) // count))
    table = np.empty((FIRST_INPUT + x.shape[1], count * width))
    given, padding = table[:, : len(y)], table[:, len(y) :]
    given[TARGET], given[WEIGHT], given[FIRST_INPUT:] = y, weights, x.T
    padding[:] = given[:, :1]
    padding[WEIGHT] = 0
    blocks = aligned(count * len(table), width).reshape(count, -1, width)
    blocks[:] = table.reshape(-1, count, width).swapaxes(0, 1)
    return Fitter(
        blocks=blocks,
        tape=aligned(parts * SLOTS, width).reshape(parts, SLOTS, width),
        residual=aligned(2, width),
        matrices=np.empty((2, parts, parts)),
        constants=np.empty(parts, _CONSTANT),
        tally=tally,
    )


@kernel
def fit(fitter: Fitter, formula: Formula, steps: int, tolerance: float, goal: float) -> float:
    """Fit the formula's constants in place, and return its error. With 0 steps, only score it.

    It stops once a step gains less than the share `tolerance`, or gains too little to reach `goal`.
    """
    error = _squared_error(fitter, formula)
    damping = 1e-9
    for step in range(steps):
        if not 0 < error < math.inf:
            break
        count = _normal_equations(fitter, formula)
        before = error
        is_stale = False  # Whether the tape holds a step that was taken back.
        for attempt in range(_ATTEMPTS):
            if not _solve(fitter, count, damping) > 0.1 * tolerance * error:
                break
            # Damping turns a step away from a narrow valley, so a shorter one is tried first.
            _take_step(fitter, formula, count, _SHORTER if attempt == 1 else 1.0)
            error = _squared_error(fitter, formula)
            is_stale = not error < before
            if not is_stale:
                break
            error = before
            for constant in fitter.constants[:count]:
                formula[constant.part].number = constant.before
            if attempt > 0:
                damping = max(50 * damping, 1e-3)
        if is_stale:
            _squared_error(fitter, formula)
        damping = max(damping / 50, _LEAST_DAMPING)

        kept = error / before
        is_hopeless = step >= 2 and error * (kept * kept) * (kept * kept) * (kept * kept) > goal
        if not _release(formula) and (kept > 1 - tolerance or is_hopeless):
            break
    return error


@kernel
def _residual(fitter: Fitter, formula: Formula, block: Floats) -> float:
    """Compute one block's weighted residuals, and return the sum of their squares."""
    forward(formula, 0, block, fitter.tape)
    squares = broadcast(0.0)
    for i in range(0, block.shape[1], WIDTH):
        difference = load(block[TARGET], i) - load(fitter.tape[0, VALUE], i)
        residual = difference * load(block[WEIGHT], i)
        store(fitter.residual[0], i, residual)
        squares = squares + residual * residual
    return total(squares)


@kernel
def _squared_error(fitter: Fitter, formula: Formula) -> float:
    pay(fitter.tally, PRICE_OF_VALUES)
    error = 0.0
    for block in range(len(fitter.blocks)):
        error += _residual(fitter, formula, fitter.blocks[block])
    if len(fitter.blocks) > 1:
        read_clock_soon(fitter.tally)
    return error if error < math.inf else math.inf


def all_residuals(fitter: Fitter, formula: Formula) -> Floats:
    """The weighted residual of each row, and then those of the padding."""
    by_block = np.empty_like(fitter.blocks[:, TARGET])
    _write_residuals(fitter, formula, by_block)
    return by_block.ravel()


@kernel
def _write_residuals(fitter: Fitter, formula: Formula, by_block: Floats) -> None:
    pay(fitter.tally, PRICE_OF_VALUES)
    for block in range(len(fitter.blocks)):
        _residual(fitter, formula, fitter.blocks[block])
        for i in range(by_block.shape[1]):
            by_block[block, i] = fitter.residual[0, i]


@kernel
def linearise(fitter: Fitter, formula: Formula) -> None:
    """Leave the formula's values, residuals and derivatives in a fitter of one block."""
    pay(fitter.tally, PRICE_OF_VALUES + PRICE_OF_DERIVATIVES)
    _residual(fitter, formula, fitter.blocks[0])
    backward(formula, fitter.blocks[0], fitter.tape)


@kernel
def _normal_equations(fitter: Fitter, formula: Formula) -> int:
    """After `_squared_error`, list the constants to fit and sum JᵀJ and Jᵀr. Return their count."""
    pay(fitter.tally, PRICE_OF_DERIVATIVES)
    constants = fitter.constants
    gram = fitter.matrices[0]
    count = 0
    for at in range(formula[0].length):
        if _is_active(formula[at]):
            constants[count].part = at
            constants[count].before = formula[at].number
            constants[count].slope = 0.0
            for other in range(count + 1):
                gram[count, other] = 0.0
            count += 1

    for block in range(len(fitter.blocks)):
        if len(fitter.blocks) > 1:
            _residual(fitter, formula, fitter.blocks[block])
        backward(formula, fitter.blocks[block], fitter.tape)
        for k in range(count):
            column = fitter.tape[constants[k].part, JACOBIAN]
            constants[k].slope += dot(column, fitter.residual[0])
            for j in range(k + 1):
                gram[k, j] += dot(column, fitter.tape[constants[j].part, JACOBIAN])
    for k in range(count):
        constants[k].scale = 1 / math.sqrt(gram[k, k]) if gram[k, k] > 0 else 0.0
    return count


@inline
def _is_active(part: Any) -> bool:
    return bool(part.role == NumberRole.FITTED or part.role == NumberRole.ROUNDED)


@kernel
def _solve(fitter: Fitter, count: int, damping: float) -> float:
    """Find the scaled step by Cholesky's method, and return about how much error it will remove."""
    constants = fitter.constants
    gram = fitter.matrices[0]
    lower = fitter.matrices[1]
    promised = 0.0
    for k in range(count):
        step = constants[k].slope * constants[k].scale
        diagonal = 1 + damping
        for j in range(k):
            entry = gram[k, j] * constants[k].scale * constants[j].scale
            for i in range(j):
                entry -= lower[k, i] * lower[j, i]
            lower[k, j] = entry / lower[j, j]
            diagonal -= lower[k, j] * lower[k, j]
            step -= lower[k, j] * constants[j].step
        lower[k, k] = math.sqrt(max(diagonal, damping))
        constants[k].step = step / lower[k, k]
        promised += constants[k].step * constants[k].step
    for k in range(count - 1, -1, -1):
        for j in range(k + 1, count):
            constants[k].step -= lower[j, k] * constants[j].step
        constants[k].step /= lower[k, k]
    return promised


@inline
def _take_step(fitter: Fitter, formula: Formula, count: int, share: float) -> None:
    for constant in fitter.constants[:count]:
        step = share * constant.step * constant.scale
        if _is_log_linear(formula, constant.part) and constant.before != 0:
            formula[constant.part].number = constant.before * exp_of(step / constant.before)
        else:
            formula[constant.part].number = constant.before + step


@inline
def _is_log_linear(formula: Formula, at: int) -> bool:
    """Whether a part is the c of c·exp(a·x) or c·xᵃ, while a is fitted too.

    Such a c takes its step in ln c. In c itself the valley of the error bends, the more sharply
    the further x is from 1, and steps along it stay tiny.
    """
    if formula[at].kind != Kind.TERM:
        return False
    for factor in children(formula, at):
        if _is_active(formula[factor + 1 if formula[factor].kind == Kind.EXP else factor]):
            return True
    return False


@inline
def _release(formula: Formula) -> bool:
    """Let the constants that were held be fitted, and say whether there were any."""
    released = False
    for part in formula[: formula[0].length]:
        if part.role == NumberRole.HELD:
            part.role = NumberRole.FITTED
            released = True
    return released


@kernel
def leave_one_out(fitter: Fitter, formula: Formula, variances: Floats) -> float:
    """The error if each row were left out of the fit in turn, to first order: Allen's PRESS.

    That is Σ (rᵢ / (1 - hᵢ))², with the leverages h = diag J(JᵀJ)⁻¹Jᵀ. It also writes the diagonal
    of (JᵀJ)⁻¹ to `variances`, by part.

    Where h is nearly 1, the fit has made r nearly 0 and the quotient means nothing. Such a row
    counts with at least the variance of its prediction, σ²/(1 - h).
    """
    noise = _squared_error(fitter, formula) / (len(fitter.blocks) * fitter.blocks.shape[2])
    count = _normal_equations(fitter, formula)
    _solve(fitter, count, _LEAST_DAMPING * 100)
    pay(fitter.tally, PRICE_OF_DERIVATIVES)
    constants = fitter.constants
    lower = fitter.matrices[1]
    freedom = fitter.residual[1]
    squares = broadcast(0.0)
    for block in range(len(fitter.blocks)):
        _residual(fitter, formula, fitter.blocks[block])
        backward(formula, fitter.blocks[block], fitter.tape)
        set_all(freedom, 1.0)
        for k in range(count):  # The columns of J·L⁻ᵀ are orthonormal.
            column = fitter.tape[constants[k].part, JACOBIAN]
            set_multiple(column, constants[k].scale, column)
            for j in range(k):
                add_multiple(column, -lower[k, j], fitter.tape[constants[j].part, JACOBIAN])
            set_multiple(column, 1 / lower[k, k], column)
            for i in range(0, len(column), WIDTH):
                store(freedom, i, load(freedom, i) - load(column, i) * load(column, i))
        for i in range(0, len(freedom), WIDTH):
            free = load(freedom, i)
            free = if_less(free, _LEAST_FREEDOM, broadcast(_LEAST_FREEDOM), free)
            residual = load(fitter.residual[0], i) / free
            square = residual * residual
            least = if_less(free, _LITTLE_FREEDOM, noise / free, broadcast(0.0))
            squares = squares + if_less(square - least, 0.0, least, square)
    _write_variances(fitter, count, variances)
    return total(squares)


@inline
def _write_variances(fitter: Fitter, count: int, variances: Floats) -> None:
    """Entry k of the diagonal of (LLᵀ)⁻¹ is the squared norm of column k of L⁻¹."""
    constants = fitter.constants
    lower = fitter.matrices[1]
    for k in range(count):
        squares = 0.0
        for j in range(k, count):
            entry = 1.0 if j == k else 0.0
            for i in range(k, j):
                entry -= lower[j, i] * constants[i].step
            constants[j].step = entry / lower[j, j]
            squares += constants[j].step * constants[j].step
        scale = constants[k].scale
        variances[constants[k].part] = squares * scale * scale if scale > 0 else math.inf
