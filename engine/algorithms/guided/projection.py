"""Fitting any fragment to the residual in one pass, by the Frisch–Waugh theorem.

Replacing a branch u by a·f + b changes the model by about g·(a·f + b - u), row by row. So the best
a and b come from a regression of w = r + g·u on g·f, on g, and on the model's own offset.

Only the column g·f depends on the fragment. By Frisch–Waugh, its coefficient is that of a simple
regression, once the other two columns are projected out of both sides. Let ĝ = g/|g| and z = ĝ·f,
let e₁ and e₂ be an orthonormal basis of the offset and g, and let ⊥ mark what they leave over:

    |z⊥|² = <z, z> - <z, e₁>² - <z, e₂>²
    a·|g| = <z, w⊥> / |z⊥|²
    gain  = <z, w⊥>² / |z⊥|²
    b·|g| = (<w, e₂> - a·|g|·<z, e₂>) / <ĝ, e₂>

The gain is the squared error that the fragment removes. Adding a·f to the branch is the same fit
with w = r, and without b and e₂.
"""

import math
from typing import Any, NamedTuple

from engine.algorithms.guided.linearisation import Linearisation, differentiate
from engine.algorithms.tabu.pool import Sample, sample_output
from engine.compiler.arrays import Floats, new_record, record
from engine.compiler.jit import inline
from engine.compiler.simd import WIDTH, aligned, broadcast, load, store, total
from engine.evaluation.linear_algebra import dot, project_out, set_multiple
from engine.evaluation.workspace import Workspace
from engine.trees.tree import Tree

_DEPENDENT = 1e-9  # A column with less than this share of its square left over adds nothing.
_SMALLEST_NORM = 1e-140  # The squares of a smaller gradient have lost their precision.
_SCALARS = record(
    g_norm="f8",  # |g|
    g_on_e2="f8",  # <ĝ, e₂>, or 0 where there is no e₂.
    w_on_e2="f8",  # <w, e₂>
    branch_mean="f8",  # The mean of u.
)


class Projection(NamedTuple):
    """The part of the regression at one cut point that all fragments share."""

    basis: Floats  # The rows ĝ·w⊥, ĝ·ĝ, ĝ·e₁ and ĝ·e₂. Products with f or f² give all the sums.
    scalars: Any


def new_projection(sample: Sample) -> Projection:
    return Projection(aligned(4, len(sample.indices)), new_record(_SCALARS))


@inline  # On few rows, passing all these arrays takes as long as the work.
def prepare_projection(
    work: Workspace,
    sample: Sample,
    linearisation: Linearisation,
    projection: Projection,
    tree: Tree,
    cut: int,
    replacing: bool,
) -> bool:
    """Prepare `fit` for replacing the branch at `cut`, or else for adding to it.

    Return False where the gradient is 0 or not finite, so that it tells nothing.
    """
    basis = projection.basis
    scalars = projection.scalars
    e1 = linearisation.offset_axis
    # These three are computed in the rows of the basis that they will become.
    w = basis[0]
    unit_g = basis[1]
    e2 = basis[3]

    differentiate(work, sample, linearisation, tree, cut)
    g = linearisation.gradients[cut]
    scalars.g_norm = math.sqrt(dot(g, g))
    if not _SMALLEST_NORM < scalars.g_norm < math.inf:
        return False
    set_multiple(unit_g, 1 / scalars.g_norm, g)

    set_multiple(w, 1.0, linearisation.residual)
    if replacing:
        u = linearisation.left
        sample_output(work, sample, tree, cut, u)
        branch_sum = 0.0
        for i in range(sample.rows):
            w[i] += g[i] * u[i]
            branch_sum += u[i]
        scalars.branch_mean = branch_sum / sample.rows
        scalars.g_on_e2 = _orthonormalise(e2, unit_g, e1)
    else:
        e2[:] = 0.0
        scalars.g_on_e2 = 0.0

    # w becomes w⊥.
    project_out(w, e1)
    scalars.w_on_e2 = project_out(w, e2)

    for i in range(0, len(g), WIDTH):
        factor = load(unit_g, i)
        store(basis[0], i, factor * load(w, i))
        store(basis[1], i, factor * factor)
        store(basis[2], i, factor * load(e1, i))
        store(basis[3], i, factor * load(e2, i))
    return math.isfinite(scalars.w_on_e2)


@inline
def _orthonormalise(e2: Floats, unit_g: Floats, e1: Floats) -> float:
    """Write e₂ by a Gram–Schmidt step, and return <ĝ, e₂>. Both are 0 if ĝ lies along e₁."""
    set_multiple(e2, 1.0, unit_g)
    project_out(e2, e1)
    square = dot(e2, e2)
    norm = math.sqrt(square) if square > _DEPENDENT else 0.0
    set_multiple(e2, 1 / norm if norm > 0 else 0.0, e2)
    return norm


@inline
def fit(projection: Projection, values: Floats, shift: float) -> tuple[float, float, float]:
    """Return the gain, a and b of the fragment f = values + shift."""
    basis = projection.basis
    scalars = projection.scalars
    on_w = on_z = on_e1 = on_e2 = broadcast(0.0)
    for i in range(0, len(values), WIDTH):
        f = load(values, i) + shift
        on_w = on_w + f * load(basis[0], i)
        on_z = on_z + f * f * load(basis[1], i)
        on_e1 = on_e1 + f * load(basis[2], i)
        on_e2 = on_e2 + f * load(basis[3], i)
    z_on_w = total(on_w)
    z_on_z = total(on_z)
    z_on_e1 = total(on_e1)
    z_on_e2 = total(on_e2)

    left_over = z_on_z - z_on_e1 * z_on_e1 - z_on_e2 * z_on_e2  # |z⊥|²
    coefficient = z_on_w / left_over if left_over > _DEPENDENT * z_on_z else 0.0  # a·|g|
    gain = coefficient * z_on_w
    a = coefficient / scalars.g_norm
    if scalars.g_on_e2 > 0:
        b = (scalars.w_on_e2 - coefficient * z_on_e2) / scalars.g_on_e2 / scalars.g_norm
    else:  # Where g is constant, b only trades with the offset, so the branch keeps its mean.
        b = scalars.branch_mean
    return gain, a, b
