"""AmpGen's covariant amplitudes for spin 1/2 → vector + spin 1/2, with explicit Dirac spinors.

It shares no code with the product. The parent is at rest, and four-vectors are (E, px, py, pz).
"""

from itertools import permutations

import numpy as np

METRIC = np.diag([1.0, -1, -1, -1])
PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMA = np.array([np.diag([1, 1, -1, -1]), *(np.kron([[0, 1], [-1, 0]], s) for s in PAULI)])
GAMMA5 = np.kron([[0, 1], [1, 0]], np.eye(2))
EPSILON = np.zeros((4, 4, 4, 4))
for order in permutations(range(4)):
    EPSILON[order] = np.linalg.det(np.eye(4)[list(order)])


def relative(a, b):
    total = a + b
    projector = METRIC - np.outer(total, total) / (total @ METRIC @ total)
    return projector @ METRIC @ (a - b), projector


def spin_factors(fermion, a, b):
    """Return a matrix (parent's spin, fermion's spin) for each wave. The vector decays to a b."""
    current, (t, projector) = relative(a, b)[0], relative(a + b, fermion)
    mass = np.sqrt(fermion @ METRIC @ fermion)
    lower = np.tensordot(fermion[1:], PAULI, 1) / (fermion[0] + mass)
    spinors = np.sqrt((fermion[0] + mass) / (2 * mass)) * np.vstack([np.eye(2), lower])

    def slashed(vector):
        return np.tensordot(METRIC @ projector @ METRIC @ vector, GAMMA, 1)

    crossed = METRIC @ np.einsum("abcd,b,c,d", EPSILON, current, t, fermion + a + b)
    tensor = np.outer(t, t) - (t @ METRIC @ t) * projector / 3
    matrices = {
        "S": GAMMA5 @ slashed(current),
        "P1": GAMMA5 @ slashed(crossed),
        "P3": -slashed(crossed),
        "D": GAMMA5 @ slashed(tensor @ METRIC @ current),
    }
    return {wave: (matrix @ spinors)[:2] for wave, matrix in matrices.items()}
