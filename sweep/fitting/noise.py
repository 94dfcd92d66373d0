"""How the size of the noise may differ from row to row, and which way suits some residuals."""

import math

import numpy as np

import engine

_UNEVEN_NATS = 2.0  # What a size that differs must gain in likelihood over an even one.
_LEAST_SIZE = 1e-6  # Of the largest, so that a row where the formula is 0 cannot outweigh all.
_AT_THE_QUIET_END = 0.1  # Of the size at the other end, for noise that rises or falls.


def noise_sizes(
    residuals: engine.Floats,
    basis: engine.Floats,
    values: engine.Floats,
    weights: engine.Floats,
    step: float = 0.0,
) -> engine.Floats:
    """The likeliest size of each weighted residual, up to a common factor.

    `basis` spans the weighted Jacobian, and `values` are the formula's. No row is quieter than
    rounding the target to this `step` would make it.
    """
    height = (values - values.min()) / (np.ptp(values) or 1.0)
    unweighted = [
        np.abs(values),
        np.square(values / (np.abs(values).max() or 1.0)),
        np.sqrt(np.abs(values)),  # As for counts.
        height + _AT_THE_QUIET_END,
        1 - height + _AT_THE_QUIET_END,
        np.ones(len(values)),
    ]
    weighted = (weights * each for each in unweighted)
    uneven = [np.maximum(each / (each.max() or 1.0), _LEAST_SIZE) for each in weighted]
    if step:
        rounding = weights * step / math.sqrt(12) / np.linalg.norm(residuals)
        uneven = [np.maximum(each / np.linalg.norm(each), rounding) for each in uneven]
    likeliest = min(uneven, key=lambda sizes: misfit(residuals, basis, sizes))
    even = np.ones(len(values))
    gain = misfit(residuals, basis, even) - misfit(residuals, basis, likeliest)
    return likeliest if gain > _UNEVEN_NATS else even


def misfit(residuals: engine.Floats, basis: engine.Floats, sizes: engine.Floats) -> float:
    """Minus the restricted log-likelihood of independent noise of these sizes, up to a constant."""
    columns = np.column_stack([basis, residuals]) / sizes[:, None]
    return restricted_misfit(columns.T @ columns, 2 * float(np.log(sizes).sum()), len(sizes))


def restricted_misfit(products: engine.Floats, log_determinant: float, rows: int) -> float:
    """Minus Patterson and Thompson's restricted log-likelihood, up to a constant.

    `products` is MᵀΣ⁻¹M, where M has the basis and then the residuals as columns, and the noise's
    covariance is some multiple of Σ. The determinant is that of Σ.
    """
    try:
        *constants, residual = np.log(np.diag(np.linalg.cholesky(products)))
    except np.linalg.LinAlgError:  # No residual is left.
        return math.inf
    return float((rows - len(constants)) * residual + sum(constants) + log_determinant / 2)


def basis_of(jacobian: engine.Floats) -> engine.Floats:
    """Orthonormal columns that span the same space."""
    sizes = np.abs(jacobian).max(axis=0)
    return np.linalg.qr(jacobian / np.where(sizes > 0, sizes, 1))[0]
