"""Fitting the ranker's weights on finished matrices, one step after another. Every project weighs the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracedata.pairs import Pairs, Scores, among
from tracedata.support.errors import UserError
from tracerank.ranker import logistic
from tracerank.ranker.evidence import Evidence
from tracerank.ranker.outlook import Interval, Progress, fit_interval
from tracerank.ranker.second_pass.feedback import Feedback, Guess
from tracerank.ranker.second_pass.network import Examples, Network, fit_network
from tracerank.ranker.second_pass.shape import shape_features, shaped
from tracerank.ranker.second_pass.situations import Simulation
from tracerank.ranker.second_pass.variants import Variant, variants
from tracerank.ranker.weights import Weights

_TEXTS_RIDGE, _PARTS = 0.05, 4
_KEPT_WHOLE = 100  # of a matrix's likeliest non-links. The rest are sampled.


@dataclass(frozen=True)
class _Budget:
    """A network's size, and its steps and weight decay for 50 projects. Fewer get fewer steps and more decay."""

    units: int
    steps: int
    decay: float

    def fit(self, examples: list[Examples], projects: int) -> Network:
        scale = min(projects / 50, 1) ** 0.5
        return fit_network(examples, self.units, round(self.steps * scale), self.decay / scale)


_SHAPE, _KNOWN, _TO_SIMULATE = _Budget(12, 1000, 0.015), _Budget(24, 2500, 0.008), _Budget(16, 500, 0.01)


class _Moment(NamedTuple):
    """Of a simulated review."""

    open: Examples
    weight: float
    links: int
    rejected: int


def fit_weights(projects: Sequence[tuple[Evidence, Pairs]]) -> Weights:
    """From each project's evidence and all of its links."""
    answers = [(evidence, among(evidence.candidates.pairs, links)) for evidence, links in projects]
    if not (answers := [(evidence, is_link) for evidence, is_link in answers if 0 < is_link.sum() < len(is_link)]):
        raise UserError("Fitting the ranker needs a project with both links and non-links.")
    matrices = [variant for answer in answers for variant in variants(*answer)]
    texts = _fit_first_guess(matrices)
    first = [logistic.log_odds(texts, matrix.evidence.features) for matrix in matrices]
    shape, guesses = _fit_shape(matrices, first, len(answers))
    known, moments = _fit_known(matrices, guesses, len(answers))
    return Weights(texts=texts, shape=shape, known=known, links_left=_fit_links_left(known, moments))


def _fit_first_guess(matrices: list[Variant]) -> dict[str, float]:
    samples = []
    for evidence, is_link, weight in matrices:
        rows, counts = logistic.thinned(evidence.similarity, is_link, _KEPT_WHOLE + int(is_link.sum()))
        samples.append((logistic.table(evidence.features, rows), is_link[rows], counts * weight / is_link.sum()))
    inputs, is_link, counts = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    weights = logistic.fit(list(evidence.features), inputs, is_link, counts / counts[is_link].sum(), _TEXTS_RIDGE)
    return {name: round(weight, 4) for name, weight in weights.items()}


def _fit_shape(matrices: list[Variant], first: list[Scores], projects: int) -> tuple[Network, list[Guess]]:
    examples, inputs = [], []
    for (evidence, is_link, weight), odds in zip(matrices, first, strict=True):
        inputs.append({name: np.float32(values) for name, values in shape_features(evidence, odds).items()})
        rows, counts = logistic.thinned(odds, is_link, _KEPT_WHOLE + int(is_link.sum()))
        examples.append(Examples.of(inputs[-1], odds, is_link, rows, counts * weight / is_link.sum()))
    network, guesses = _SHAPE.fit(examples, projects), []
    # A guess is better on the projects that it was fitted on. The next step must learn how far to trust it on others.
    for part in np.array_split(np.arange(len(matrices)), _PARTS if projects >= _PARTS else 1):
        others = examples[: part[0]] + examples[part[-1] + 1 :]
        held_out = _SHAPE.fit(others, projects) if others else network
        for at in part:
            evidence = matrices[at].evidence
            guesses.append(Guess(evidence, shaped(held_out, evidence, first[at], inputs[at])))
    return network, guesses


def _fit_known(matrices: list[Variant], guesses: list[Guess], projects: int) -> tuple[Network, list[_Moment]]:
    """What a review asks next depends on this very network, so a rough one is fitted first to simulate reviews."""
    simulations = [Simulation(guess, matrix.is_link) for matrix, guess in zip(matrices, guesses, strict=True)]
    before = [
        _moment(feedback, matrix, weight)
        for matrix, simulation in zip(matrices, simulations, strict=True)
        for feedback, weight in simulation.before_review()
    ]
    rough = _TO_SIMULATE.fit(_examples(before), projects)
    during = [
        _moment(feedback, matrix)
        for matrix, simulation in zip(matrices, simulations, strict=True)
        for feedback in simulation.review(rough)
    ]
    return _KNOWN.fit(_examples(before + during), projects), during or before


def _moment(feedback: Feedback, matrix: Variant, weight: float = 1) -> _Moment:
    is_link, places = matrix.is_link, np.flatnonzero(~feedback.is_known)
    rows, counts = logistic.thinned(feedback.promise[places], is_link[places], (_KEPT_WHOLE + int(is_link.sum())) // 2)
    examples = Examples.of(feedback.features, feedback.guess.odds, is_link, places[rows], counts)
    links, known = int(feedback.is_link.sum()), int(feedback.is_known.sum())
    return _Moment(examples, weight * matrix.weight / is_link.sum(), links, known - links)


def _examples(moments: Iterable[_Moment]) -> list[Examples]:
    return [moment.open.weighted(moment.weight) for moment in moments]


def _fit_links_left(known: Network, moments: list[_Moment]) -> Interval:
    def expected(pairs: Examples) -> float:
        odds = known.corrected(pairs.odds, dict(zip(pairs.names, pairs.table.T, strict=True)))
        return float(pairs.counts @ logistic.probability(odds))

    return fit_interval(
        [(Progress(expected(one.open), one.links, one.rejected), int(one.open.is_link.sum())) for one in moments]
    )
