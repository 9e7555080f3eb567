"""What the texts alone say about each candidate pair. No label is read here."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from tracedata.pairs import Pairs, Scores, Texts
from tracerank.encoders.encoding import encode_sides
from tracerank.encoders.model_files import ModelFiles
from tracerank.lexical import Terms
from tracerank.ranker.candidates import Candidates
from tracerank.ranker.nearest import nearest_both_ways
from tracerank.ranker.neighbours import Neighbours, find_neighbours
from tracerank.ranker.pieces import Pieces
from tracerank.vectors import Vectors, unit_rows
from tracerank.words import words

type Features = dict[str, Scores]
type Part = Literal["words", "encoder", "pieces", "neighbours", "order", "shape", "known", "adapting"]

SIDES = ("source", "target")
_OF_WORDS = ("words", "shared_words", "letters")
VIEWS = (*_OF_WORDS, "meaning", "rare_meaning", "source_covered", "target_covered")
ALL_PAIRS_UP_TO = 250_000
_CANDIDATES = (30, 125)  # for each text, at least and at most
MOST_UNREAD = 0.2  # beyond this share of unknown tokens, an encoder's similarities are noise
_FEWEST_TYPICAL = 50
_SAMPLED_SOURCES, _SAMPLED_TARGETS = 512, 64
_COUNTS_TWICE = "source_covered"
_FROM_NEARBY, _FROM_ALIKE, _FEWEST_SIBLINGS = 0.7, 0.35, 0.15
# Each text shares one unit of belief among its pairs and "no link", which has this similarity.
_NO_LINK, _SHARPNESS = 2.5, 2.0


@dataclass(frozen=True, eq=False)
class Evidence:
    candidates: Candidates
    views: Features  # in standard deviations of all pairs
    fused: Scores
    neighbours: tuple[Neighbours, Neighbours]
    without: frozenset[Part]
    terms: Terms
    best_cosine: float  # the encoder's. All else is relative, and would be the same for unrelated files.

    @cached_property
    def similarity(self) -> Scores:
        candidates, targets = self.candidates, self.neighbours[1]
        # A neighbouring target may refine the same source, the more likely the more targets there are to a source.
        siblings = max(1 - candidates.shape[0] / candidates.shape[1], _FEWEST_SIBLINGS)
        around = siblings * (_FROM_NEARBY * targets.nearby + _FROM_ALIKE * targets.most_alike)
        # Cells below the mean count as 0, as do those that are not candidates.
        similarity = self.fused + candidates.spread(candidates.matrix(self.fused.clip(0)), 1, around)
        return np.asarray(similarity / (1 + around.sum() / around.shape[0] / 2))

    @property
    def belief(self) -> Scores:
        """The log of a pair's weight against "no link"."""
        return np.asarray(_SHARPNESS * (self.similarity.clip(max=100) - _NO_LINK))

    @cached_property
    def features(self) -> Features:
        """How similar a pair is, and how it stands among its source's pairs and among its target's."""
        features, belief, used = {"similarity": self.similarity}, self.belief, "shape" not in self.without
        for side, name in enumerate(SIDES):
            features[f"{name}_rank"] = used * np.log1p(self.candidates.ranks(self.similarity, side))
            features[f"{name}_share"] = used * (belief - np.log1p(self.candidates.totals(np.exp(belief), side)))
        return features

    def support(self, cells: Any, both: bool = True) -> Features:
        """For each candidate and kind of neighbour, what the neighbours of one end have with the other end.

        `cells` is a sparse matrix, or a value for each candidate. With `both`, also the two ends' neighbours together.
        """
        spread, (sources, targets) = self.candidates.spread, self.neighbours
        matrix = self.candidates.matrix(cells) if isinstance(cells, np.ndarray) else cells
        support = {
            f"{name}_{kind}": spread(matrix, side, getattr(self.neighbours[side], kind))
            for side, name in enumerate(SIDES)
            for kind in ("twins", "alike", "adjacent", "nearby")
        }
        for kind in ("most_alike", "nearby") if both else ():
            support[f"both_{kind}"] = spread(getattr(sources, kind) @ matrix, 1, getattr(targets, kind))
        return support

    def unordered(self) -> Evidence:
        """As if the rows were shuffled."""
        return replace(self, neighbours=(self.neighbours[0].unordered(), self.neighbours[1].unordered()))


@lru_cache(maxsize=64)
def evidence_of(texts: Texts, encoder: ModelFiles, without: frozenset[Part], all_pairs_up_to: int) -> Evidence:
    shape, terms = (len(texts.sources), len(texts.targets)), Terms(texts, words)
    encoded = encode_sides(encoder, texts)
    pieces = Pieces(encoded, shape[0])
    if "words" not in without and np.mean([text.unread for text in encoded]) > MOST_UNREAD:
        without |= {"encoder"}
    vectors: dict[str, Vectors] = {}
    if "words" not in without:
        vectors |= {"words": terms.tf_idf(), "shared_words": terms.shared(), "letters": terms.letters()}
    if "encoder" not in without:
        vectors["meaning"] = Vectors.split(unit_rows(np.array([text.vector for text in encoded])), shape[0])
        vectors["rare_meaning"] = pieces.pooled

    def similarities(pairs: Pairs) -> Features:
        found = {name: view.score(pairs).scores for name, view in vectors.items()}
        if not {"encoder", "pieces"} & without:
            found["source_covered"], found["target_covered"] = pieces.coverage(pairs)
        return found

    if shape[0] * shape[1] <= all_pairs_up_to:
        pairs = texts.all_pairs()
        raw = similarities(pairs)
        # A handful of pairs cannot show what is usual. Pairs that share no word make up the number.
        lacking = max(0, _FEWEST_TYPICAL - len(pairs))
        typical = {name: np.r_[one, [0 if name in _OF_WORDS else one.mean()] * lacking] for name, one in raw.items()}
    else:
        typical = similarities(_sample(shape))
        # Letters would cost the most here, and find few candidates that the words miss.
        quick = [(1 / _spread(typical[name]), view) for name, view in vectors.items() if name != "letters"]
        pairs = nearest_both_ways(quick, int(np.clip(2 * all_pairs_up_to // sum(shape), *_CANDIDATES)))
        raw = similarities(pairs)

    def standardised(values: Features) -> Features:
        return {name: (values[name] - typical[name].mean()) / _spread(typical[name]) for name in values}

    views = standardised(raw)
    of_sides = [vectors[name] for name in ("words", "rare_meaning") if name in vectors]
    sources, targets = (
        find_neighbours([getattr(view, side) for view in of_sides], "neighbours" not in without, "order" not in without)
        for side in ("sources", "targets")
    )
    fused = _sum(views) / max(_spread(_sum(standardised(typical))), 1)
    views = {name: views.get(name, np.zeros(len(pairs))) for name in VIEWS}
    return Evidence(
        Candidates(pairs, shape), views, fused, (sources, targets), without, terms, float(np.max(raw.get("meaning", 1)))
    )


def _sum(views: Features) -> Scores:
    """Weights fitted on other projects did no better than these."""
    return np.asarray(np.sum(list(views.values()), axis=0) + views.get(_COUNTS_TWICE, 0))


def _spread(values: Scores) -> float:
    """With a floor, so that rounding among identical texts is not taken for a difference."""
    return max(float(values.std()), 1e-3)


def _sample(shape: tuple[int, int]) -> Pairs:
    generator = np.random.RandomState(0)
    sources = np.resize(generator.permutation(shape[0]), _SAMPLED_SOURCES).repeat(_SAMPLED_TARGETS)
    return np.column_stack([np.sort(sources), generator.randint(shape[1], size=len(sources))])
