"""Learning arc costs: making the right path likely among all paths (a conditional random field).

G's part of each cost is fixed at what it is between the first guesses for the arc's neighbours. So
only corrections that overlap compete, and each such group is an example of its own.
"""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from fstlm import progress
from fstlm.jit import Array, kernel
from fstlm.spelling.model.weights import Costing, Network, Weights
from fstlm.spelling.train.examples import Examples

_NEWTON_STEPS, _HALVINGS = 25, 8
_GROUPS_AT_ONCE, _LEARNING_RATE, _DECAY = 256, 4e-3, 0.3


@kernel
def _posteriors(starts: Array, stops: Array, costs: Array, work: Array, out: Array) -> float:
    """Of arcs in order of starts, beside a free arc over each token. Returns ln of all paths."""
    forward, backward, total, low = work[0], work[1], 0.0, 0
    while low < len(starts):
        first, last, high = starts[low], stops[low], low
        while high < len(starts) and starts[high] < last:
            last, high = max(last, stops[high]), high + 1
        for node in range(last - first + 1):
            forward[node] = backward[node] = 1.0
        for i in range(low, high):
            out[i] = math.exp(-max(costs[i], -60.0))
            for node in range(stops[i] - first, last - first + 1):
                forward[node] += forward[starts[i] - first] * out[i]
        for i in range(high - 1, low - 1, -1):
            for node in range(starts[i] - first + 1):
                backward[node] += backward[stops[i] - first] * out[i]
        for i in range(low, high):
            out[i] *= forward[starts[i] - first] * backward[stops[i] - first] / backward[0]
        total, low = total + math.log(backward[0]), high
    return total


def loss(examples: Examples, costs: Array) -> tuple[float, Array]:
    """-ln P(the right paths) with these costs on the corrections, and each one's posterior."""
    costs, chances = (costs + examples.language).astype(np.float64), np.empty(len(costs))
    work = np.empty((2, 2 * len(costs) + 1))
    total = _posteriors(examples.starts, examples.stops, costs, work, chances)
    return total + float(costs[examples.right].sum()), chances.astype(np.float32)


def _groups(examples: Examples) -> Array:
    """The first arc of each set of corrections that overlap."""
    reached = np.maximum.accumulate(np.append(0, examples.stops))[:-1]
    return np.flatnonzero(examples.starts >= reached)


def fit_weights(
    examples: Examples,
    start: Costing,
    names: Collection[str] = Weights._fields,
    caution: float = 1.0,
) -> Weights:
    """The likeliest weights under a Gaussian prior around the starting ones, by Newton's method.

    Args:
        names: The weights that may move.
        caution: The prior's precision, for a feature whose usual size is 1.
    """
    free = [Weights._fields.index(name) for name in names]
    rows, groups, base = examples.rows[:, free], _groups(examples), start(examples.rows)
    prior = caution * np.diag(np.maximum((rows**2).sum(0) / np.maximum((rows != 0).sum(0), 1), 1.0))

    def judged(change: Array) -> tuple[float, Array]:
        value, chances = loss(examples, base + rows @ change.astype(np.float32))
        return value + change @ prior @ change / 2, chances

    change = np.zeros(len(free))
    lowest, chances = judged(change)
    for _ in range(_NEWTON_STEPS if len(rows) else 0):
        weighted = rows * chances[:, None]
        means = np.add.reduceat(weighted, groups)
        means /= np.sqrt(np.maximum(np.add.reduceat(chances, groups), 1))[:, None]
        gradient = (examples.right - chances) @ rows + prior @ change
        step = np.linalg.solve(weighted.T @ rows - means.T @ means + prior, gradient)
        trials = (change - step / 2**halving for halving in range(_HALVINGS))
        better = next(((t, *j) for t in trials if (j := judged(t))[0] < lowest - 1e-3), None)
        if better is None:
            break
        change, lowest, chances = better
    moved = np.array(start.weights)[free] + change
    return start.weights._replace(**dict(zip(names, moved.round(4).tolist(), strict=True)))


def fit_network(
    examples: Examples, base: Array, hidden: Sequence[int], epochs: int, seed: int = 0
) -> Network:
    """A network that adds to these costs of the corrections, by AdamW from a random start."""
    rng, groups = np.random.default_rng(seed), np.append(_groups(examples), len(base))
    centre, scale = examples.rows.mean(0), np.maximum(examples.rows.std(0), 0.25)
    sizes = list(pairwise([len(centre), *hidden, 1]))
    layers = [
        rng.normal(0, (b > 1) / math.sqrt(a), (a + 1, b)).astype(np.float32) for a, b in sizes
    ]
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
    # Neighbouring groups are from one text, so a batch takes a few from each of many places.
    pieces = [np.arange(a, b) for a, b in pairwise([*groups[:-1:8].tolist(), len(base)])]
    batches = -(-8 * len(pieces) // _GROUPS_AT_ONCE)
    with progress.task("Learning weights", epochs * batches) as advance:
        for step in range(epochs * batches):
            if step % batches == 0:
                order = np.array_split(rng.permutation(len(pieces)), batches)
            chosen = np.concatenate([pieces[i] for i in np.sort(order[step % batches])])
            batch = Examples(*(column.take(chosen, axis=0) for column in examples))
            inputs = [(batch.rows - centre) / scale]
            for layer in layers:
                output = inputs[-1] @ layer[:-1] + layer[-1]
                inputs.append(np.maximum(output, 0))
            slope = (batch.right - loss(batch, base[chosen] + output[:, 0])[1])[:, None]
            rate = _LEARNING_RATE * min((step + 1) / 100, 1 - step / (epochs * batches))
            for layer, seen, (mean, square) in zip(
                layers[::-1], inputs[-2::-1], moments[::-1], strict=True
            ):
                gradient = np.vstack([seen.T @ slope, slope.sum(0)])
                slope = (slope @ layer[:-1].T) * (seen > 0)
                mean += 0.1 * (gradient - mean)
                square += max(0.001, 1 / (step + 1)) * (gradient**2 - square)
                layer -= rate * (mean / (np.sqrt(square) + 1e-6) + _DECAY * layer)
            advance(1)
    layers[0][:-1] /= scale[:, None]
    layers[0][-1] -= centre @ layers[0][:-1]
    return Network(layers)
