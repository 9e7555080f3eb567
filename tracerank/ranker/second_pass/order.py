"""Two documents often run in the same order, so a text's links lie close to those of the text before it.

Walking down one side is a hidden Markov chain whose state is the linked text of the other side. How often it stays,
steps on or jumps is estimated for each project from the first guess. Where it only jumps, order says nothing.
"""

import numpy as np
from numpy.typing import NDArray

from tracedata.pairs import Indices, Scores
from tracerank.ranker.candidates import Candidates

_FOLLOWED = 6  # of each text's likeliest candidates
_ROUNDS = 6  # each carries news one row further
_REACH = 12
_OFFSETS = np.arange(-_REACH - 1, _REACH + 2)  # the two outermost stand for all that lie beyond
_IS_NEAR = np.abs(_OFFSETS) <= _REACH
# Staying, one step on, some steps on, some steps back.
_MOVES = _IS_NEAR * np.array(
    [_OFFSETS == 0, _OFFSETS == 1, np.exp(-_OFFSETS / 3) * (_OFFSETS > 1), np.exp(_OFFSETS / 2) * (_OFFSETS < 0)]
)
_MOVES /= _MOVES.sum(axis=1, keepdims=True)
_FIRST_SHARES, _PRIOR_COUNTS = np.array([0.2, 0.15, 0.1, 0.05, 0.5]), np.array([0.5, 0.5, 0.5, 0.5, 2])  # jumps last
_UNEXPLAINED = 0.1  # the share of texts whose link the first guess cannot see


def walk(candidates: Candidates, odds: Scores, side: int) -> tuple[Scores, Scores]:
    """How many times likelier the rows around each candidate make it, and the share of each move and of jumps."""
    steps, others, size = candidates.ends[side], candidates.ends[1 - side], candidates.shape[1 - side]
    states, chances = _likeliest(candidates, np.exp(odds.clip(max=30)), side)
    offsets = _places(states[1:, None, :] - states[:-1, :, None])
    shares, ahead, behind = _FIRST_SHARES, chances, chances

    for _ in range(_ROUNDS):
        # Against a jump, which has lift 1. What is not followed moves as a jump does.
        lift = size * shares[:-1] @ _MOVES
        moves = lift[offsets]
        from_before, from_after = np.ones((2, *states.shape))
        from_before[1:] = np.einsum("si,sij->sj", ahead[:-1], moves) + _elsewhere(ahead[:-1], shares)
        from_after[:-1] = np.einsum("sj,sij->si", behind[1:], moves) + _elsewhere(behind[1:], shares)
        ahead, behind = _updated(chances, from_before), _updated(chances, from_after)
        shares = _move_shares(ahead[:-1, :, None] * behind[1:, None, :], offsets, shares, size)

    lift, total = size * shares[:-1] @ _MOVES, np.ones(len(candidates))
    for direction, beliefs in ((1, ahead), (-1, behind)):
        rows = steps - direction
        inside = (rows >= 0) & (rows < len(states))
        rows = rows.clip(0, len(states) - 1)
        message = _elsewhere(beliefs, shares)[rows, 0]
        for state, belief in zip(states.T, beliefs.T, strict=True):
            message += belief[rows] * lift[_places(direction * (others - state[rows]))]
        total *= np.where(inside, message, 1)
    return total, shares


def _likeliest(candidates: Candidates, weights: Scores, side: int) -> tuple[Indices, Scores]:
    """For each text of `side`, the other ends of its best candidates, and the chance that each is its link."""
    steps = candidates.ends[side]
    # Only those near the top of their text need sorting.
    order = np.flatnonzero(weights >= _floor(candidates, weights, side))
    order = order[np.lexsort((-weights[order], steps[order]))]
    ranks = np.arange(len(order)) - np.searchsorted(steps[order], steps[order])
    best, ranks = order[ranks < _FOLLOWED], ranks[ranks < _FOLLOWED]
    states, chances = (
        np.zeros((candidates.shape[side], _FOLLOWED), np.int64),
        np.zeros((candidates.shape[side], _FOLLOWED)),
    )
    states[steps[best], ranks] = candidates.ends[1 - side][best]
    chances[steps[best], ranks] = (1 - _UNEXPLAINED) * (weights / candidates.totals(weights, side))[best]
    return states, chances


def _floor(candidates: Candidates, weights: Scores, side: int) -> Scores:
    """For each candidate, a weight that enough of its text's candidates reach: the least of several groups' best."""
    best = np.zeros((_FOLLOWED, candidates.shape[side]))
    np.maximum.at(best, (candidates.ends[1 - side] % _FOLLOWED, candidates.ends[side]), weights)
    return np.asarray(best.min(axis=0)[candidates.ends[side]])


def _places(offsets: Indices) -> Indices:
    return np.asarray(offsets.clip(_OFFSETS[0], _OFFSETS[-1]) - _OFFSETS[0])


def _elsewhere(beliefs: Scores, shares: Scores) -> Scores:
    """The chance of a jump, or of a state that is not followed."""
    return np.asarray(1 - beliefs.sum(axis=1, keepdims=True) * (1 - shares[-1]))


def _updated(chances: Scores, lift: Scores) -> Scores:
    raised = chances * lift
    return np.asarray(raised / (1 + (raised - chances).sum(axis=1, keepdims=True)))


def _move_shares(joint: NDArray[np.float64], offsets: Indices, shares: Scores, size: int) -> Scores:
    """One step of expectation maximisation. `joint` holds the chances of the states of each two adjacent rows."""
    followed = joint.sum(axis=(1, 2))
    lifts = np.vstack([size * np.einsum("sij,msij->ms", joint, _MOVES[:, offsets]), followed]) + 1 - followed
    explained = shares[:, None] * lifts
    counts = (explained / explained.sum(axis=0)).sum(axis=1) + _PRIOR_COUNTS
    return np.asarray(counts / counts.sum())
