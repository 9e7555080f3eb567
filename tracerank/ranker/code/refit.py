"""Fitting the weights for source code on finished matrices. Every project weighs the same."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracedata.pairs import Flags, Labels, Pairs, Scores, Texts, among
from tracedata.support.errors import UserError
from tracerank.ranker import logistic
from tracerank.ranker.code.evidence import CodeEvidence
from tracerank.ranker.code.inference import given
from tracerank.ranker.code.weights import CodeWeights
from tracerank.ranker.evidence import Features
from tracerank.ranker.second_pass.feedback import Feedback, Guess
from tracerank.ranker.second_pass.network import Network

_RIDGE, _KEPT_WHOLE = 0.02, 200
# While code is being written, many requirements have none. So the fit also sees these shares of each project's files.
_WRITTEN, _OF_AN_EXCERPT = (0.04, 0.3), 0.5
_LISTED, _ANSWERS_PER_LINK = (0.2, 0.5, 0.8), (0.3, 1.2)


class _Sample(NamedTuple):
    names: list[str]
    table: NDArray[np.float64]
    is_link: Flags
    counts: Scores
    offset: Scores


def fit_code_weights(
    projects: Sequence[tuple[Texts, Pairs]], evidence_of: Callable[[Texts], CodeEvidence], second_pass: Network
) -> CodeWeights:
    """From each project's texts and all of its links."""
    solved, samples = [], []
    for texts, links in projects:
        evidence = evidence_of(texts)
        if 0 < (is_link := among(evidence.candidates.pairs, links)).sum() < len(is_link):
            solved.append((evidence, is_link))
            samples.append(_first_sample(evidence, links, 1 / len(links)))
            samples += [
                _first_sample(evidence_of(part), own, _OF_AN_EXCERPT / len(links))
                for part, own in _excerpts(texts, links)
            ]
    if not solved:
        raise UserError("Fitting the ranker needs a project with both links and non-links.")
    first, samples = _fit(samples), []
    for evidence, is_link in solved:
        guess = Guess(evidence, logistic.log_odds(first, evidence.of_first_guess))
        for known in _situations(guess, is_link):
            feedback = Feedback(guess, Labels(evidence.candidates.pairs[known], is_link[known]))
            odds, features = given(evidence, feedback, second_pass)
            samples.append(_sample(features, odds, is_link, ~known, 1 / is_link.sum(), odds))
    return CodeWeights(texts=first, known=_fit(samples))


def _excerpts(texts: Texts, links: Pairs) -> Iterator[tuple[Texts, Pairs]]:
    for share in _WRITTEN if all(outline.is_whole_file for outline in texts.outlines) else ():
        drawn = np.random.RandomState(round(100 * share)).permutation(len(texts.targets))
        kept = np.sort(drawn[: max(2, int(share * len(drawn)))])
        own = links[np.isin(links[:, 1], kept)]
        targets, outlines = tuple(texts.targets[at] for at in kept), tuple(texts.outlines[at] for at in kept)
        yield Texts(texts.sources, targets, outlines), np.column_stack([own[:, 0], np.searchsorted(kept, own[:, 1])])


def _situations(guess: Guess, is_link: Flags) -> Iterator[Flags]:
    """Which candidates are known: some of the links, as from markers, or the likeliest, as in a review."""
    generator = np.random.RandomState(0)
    for share in _LISTED:
        yield is_link & (generator.rand(len(is_link)) < share)
    for answers in _ANSWERS_PER_LINK:
        yield guess.odds > np.quantile(guess.odds, max(0.5, 1 - answers * is_link.mean()))


def _first_sample(evidence: CodeEvidence, links: Pairs, weight: float) -> _Sample:
    is_link = among(evidence.candidates.pairs, links)
    return _sample(evidence.of_first_guess, evidence.fused, is_link, np.ones_like(is_link), weight, 0 * evidence.fused)


def _sample(
    features: Features, promise: Scores, is_link: Flags, is_open: Flags, weight: float, offset: Scores
) -> _Sample:
    places = np.flatnonzero(is_open)
    rows, counts = logistic.thinned(promise[places], is_link[places], _KEPT_WHOLE + int(is_link.sum()))
    rows = places[rows]
    return _Sample(list(features), logistic.table(features, rows), is_link[rows], counts * weight, offset[rows])


def _fit(samples: list[_Sample]) -> dict[str, float]:
    table, is_link, counts, offset = (np.concatenate([sample[at] for sample in samples]) for at in range(1, 5))
    weights = logistic.fit(samples[0].names, table, is_link, counts / (counts[is_link].sum() or 1), _RIDGE, offset)
    return {name: round(weight, 4) for name, weight in weights.items()}
