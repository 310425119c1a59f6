"""The low-rank metric M = U diag(w) Uᵀ: Shukla and Anand, equations 2 to 4."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pymanopt
from pymanopt.manifolds import Stiefel
from pymanopt.optimizers import SteepestDescent

from pardus.arrays import Floats, Ints

ALPHA_PER_PAIR = 3e-4
TIGHTEN = 0.3  # In 40 dimensions even the nearest pairs are far apart.
MAX_ROUNDS, ADMM_STEPS, MANIFOLD_STEPS = 5, 150, 10


class Constraints(NamedTuple):
    z: Floats  # (pairs, n) differences
    y: Floats  # 1 for a pair of one class, -1 otherwise
    b: Floats  # the squared distance to stay under, or over
    alpha: float


class Metric(NamedTuple):
    basis: Floats  # U, (n, p), with orthonormal columns
    weights: Floats  # w ≥ 0

    @property
    def projection(self) -> Floats:
        """Return L, (n, rank), such that equation 1 is the Euclidean distance of x @ L."""
        return np.asarray((self.basis * np.sqrt(self.weights))[:, self.weights > 0])


def constraints(points: Floats, classes: Ints) -> Constraints:
    """Pair the points, with targets from the 5th and 95th percentiles of their distances."""
    i, j = np.triu_indices(len(points), 1)
    z, similar = (points[i] - points[j]).astype(float), classes[i] == classes[j]
    squares = (z**2).sum(axis=1)
    near, far = np.percentile(squares, [5, 95]) / (np.median(squares) or 1)
    z /= np.sqrt(np.median(squares) or 1)  # Now alpha means the same at any scale.
    y, b = np.where(similar, 1.0, -1.0), np.where(similar, TIGHTEN * near, far)
    return Constraints(z, y, b, ALPHA_PER_PAIR * len(z))


def objective(metric: Metric, pairs: Constraints) -> float:
    """Equation 2."""
    hinge = np.maximum(_violations(metric, pairs), 0).sum()
    return float(hinge + pairs.alpha * ((metric.weights - 1) ** 2).sum())


def learn(pairs: Constraints) -> Iterator[Metric]:
    """Yield the Euclidean metric, then a better one for each round of equations 3 and 4."""
    # Any basis gives M = I. This one starts with the directions that best part the classes.
    basis = np.linalg.eigh((pairs.z.T * pairs.y / pairs.b.clip(0.1)) @ pairs.z)[1]
    metric = Metric(basis, np.ones(len(basis)))
    yield metric
    for _ in range(MAX_ROUNDS):
        before = objective(metric, pairs)
        weighted = Metric(metric.basis, solve_weights(metric, pairs))
        metric = min(weighted, metric, key=lambda m: objective(m, pairs))
        metric = Metric(solve_basis(metric, pairs), metric.weights)
        yield metric
        if objective(metric, pairs) > 0.999 * before:
            return


def solve_weights(metric: Metric, pairs: Constraints) -> Floats:
    """Equation 3 by ADMM, with copies r = Aw - c for the hinge and v = w for the bound."""
    a, c = pairs.y[:, None] * (pairs.z @ metric.basis) ** 2, pairs.y * pairs.b
    rho, tau = 1.0, 2 * pairs.alpha + (a**2).sum(axis=0) / 10  # the penalties on the two copies
    inverse = np.linalg.inv(rho * a.T @ a + np.diag(2 * pairs.alpha + tau))
    v, r = metric.weights, a @ metric.weights - c
    v_dual, r_dual = np.zeros_like(v), np.zeros_like(r)
    for _ in range(ADMM_STEPS):
        w = inverse @ (2 * pairs.alpha + rho * a.T @ (r + c - r_dual) + tau * (v - v_dual))
        target = a @ w - c + r_dual
        r = target - target.clip(0, 1 / rho)  # the proximal step of the hinge
        v = np.maximum(w + v_dual, 0)
        r_dual, v_dual = target - r, v_dual + w - v
    return v


def solve_basis(metric: Metric, pairs: Constraints) -> Floats:
    """Equation 4 by descent on the Stiefel manifold."""
    manifold = Stiefel(*metric.basis.shape)

    def cost(basis: Floats) -> float:
        return objective(Metric(basis, metric.weights), pairs)

    def gradient(basis: Floats) -> Floats:
        active = pairs.y * (_violations(Metric(basis, metric.weights), pairs) > 0)
        return np.asarray(2 * (pairs.z.T * active) @ pairs.z @ basis * metric.weights)

    on_manifold = pymanopt.function.numpy(manifold)
    slope = on_manifold(gradient)
    problem = pymanopt.Problem(manifold, on_manifold(cost), euclidean_gradient=slope)
    if np.allclose(problem.riemannian_gradient(metric.basis), 0):
        return metric.basis
    optimiser = SteepestDescent(max_iterations=MANIFOLD_STEPS, verbosity=0)
    return np.asarray(optimiser.run(problem, initial_point=metric.basis).point)


def _violations(metric: Metric, pairs: Constraints) -> Floats:
    return np.asarray(pairs.y * ((pairs.z @ metric.basis) ** 2 @ metric.weights - pairs.b))
