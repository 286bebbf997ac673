"""Distances between image sets as the gap between hulls round them.

Cevikalp and Triggs, "Face Recognition Based on Image Sets", CVPR 2010 (AHISD, CHISD).
Hu, Mian and Owens, "Sparse Approximated Nearest Points for Image Set Classification", CVPR 2011 (SANP).
"""

from dataclasses import dataclass

import numpy as np

from partface.baselines.linear import TINY, fit_flat, lasso
from partface.types import Array


@dataclass(frozen=True, eq=False)
class Hull:
    """An image set, with all that can be worked out before it meets another."""

    mean: Array
    """(d,) m"""
    basis: Array
    """(k, d) U, the principal axes."""
    coordinates: Array
    """(n, k) the frames X along those axes, from the origin."""
    gram: Array
    """(n, n) X X'"""


def fit_hull(frames: Array, energy: float = 0.95) -> Hull:
    """The hull of (n, d) frames, on the axes that hold `energy` of their variance."""
    flat = fit_flat(frames, energy)
    return Hull(flat.mean, flat.basis, frames @ flat.basis.T, frames @ frames.T)


def _joint_axes(one: Hull, other: Hull) -> tuple[Array, Array, float]:
    """For W = [U1; -U2] and g = m1 - m2: W W', W g and |g|^2. Nothing more about the pixels matters to a pair."""
    count, gap = len(one.basis), one.mean - other.mean
    gram = np.eye(count + len(other.basis))
    gram[:count, count:] = -one.basis @ other.basis.T
    gram[count:, :count] = gram[:count, count:].T
    return gram, np.concatenate([one.basis @ gap, -(other.basis @ gap)]), float(gap @ gap)


def _diagonal(first: Array, second: Array) -> Array:
    """SciPy's `block_diag` takes ten times as long, and this runs for every pair of sets."""
    both = np.zeros(np.add(first.shape, second.shape))
    both[: first.shape[0], : first.shape[1]], both[first.shape[0] :, first.shape[1] :] = first, second
    return both


def ahisd(one: Hull, other: Hull) -> float:
    """The gap between the affine hulls: the minimum over v1, v2 of |(m1 + v1 U1) - (m2 + v2 U2)|."""
    gram, along, squared = _joint_axes(one, other)
    # The ridge only matters where the hulls share a direction.
    return float(np.sqrt(np.maximum(0, squared - along @ np.linalg.solve(gram + 1e-10 * np.eye(len(gram)), along))))


def chisd(one: Hull, other: Hull, penalty: float = 100.0) -> float:
    """The gap between the convex hulls: the minimum of |a X - b Y| over weights a, b >= 0 that each sum to 1.

    The frames are first moved on to their set's affine hull. As the authors do, the nearest points come from a linear
    SVM between the sets, whose `penalty` C caps the weight of any one frame.
    """
    from sklearn.svm import SVC  # The only solver here that needs the `evaluate` extra.

    axes, along, squared = _joint_axes(one, other)
    # Each frame of X, and the negative of each of Y, as a mix of W's rows and g, measured from m2.
    mixes = _diagonal(*(hull.coordinates - hull.coordinates.mean(axis=0) for hull in (one, other)))
    side = np.repeat([1.0, -1.0], [len(one.gram), len(other.gram)])
    mixes = np.column_stack([mixes * side[:, None], side > 0])
    gram = mixes @ np.block([[axes, along[:, None]], [along, squared]]) @ mixes.T
    machine = SVC(kernel="precomputed", C=penalty, tol=1e-4).fit(gram, side)
    weights, support = machine.dual_coef_[0], machine.support_
    return float(2 * np.sqrt(max(0, weights @ gram[np.ix_(support, support)] @ weights)) / np.abs(weights).sum())


def sanp(one: Hull, other: Hull, tie: float = 0.01, sparsity: float = 0.1) -> float:
    """(k1 + k2) J at the minimum of J + l2 |a|_1 + l3 |b|_1, for points p and q of the two affine hulls.

    J = |p - q|^2 + tie (|p - a X|^2 + |q - b Y|^2), l2 = sparsity max|2 tie X m1|, and l3 likewise. J is quadratic in
    p and q, which are solved for in closed form; that leaves one lasso in (a, b).
    """
    axes, along, squared = _joint_axes(one, other)
    hulls = (one, other)
    with_mean = [hull.gram.mean(axis=1) for hull in hulls]
    # The quadratic form of J over (a, b, 1), and its coupling with (v1, v2).
    linear = tie * np.concatenate(with_mean)
    constant = squared + tie * sum(hull.mean @ hull.mean for hull in hulls)
    form = np.block([[tie * _diagonal(one.gram, other.gram), -linear[:, None]], [-linear, constant]])
    offset = along + tie * np.concatenate([hull.basis @ hull.mean for hull in hulls])
    coupling = np.vstack([-tie * _diagonal(one.coordinates, other.coordinates), offset])
    form -= coupling @ np.linalg.solve(axes + tie * np.eye(len(axes)), coupling.T)

    penalty = np.concatenate([np.full(len(row), sparsity * tie * np.abs(row).max()) for row in with_mean])
    atoms = np.linalg.cholesky(form[:-1, :-1] + (1e-10 * np.trace(form) + TINY) * np.eye(len(linear)))
    point = np.append(lasso(atoms, -form[-1, :-1], penalty), 1)
    return float(max(1, len(axes)) * (point @ form @ point))
