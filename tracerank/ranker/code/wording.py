"""How well the words of each file and each passage meet those of a requirement."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from tracedata.formats.code.wording import split_name
from tracerank.lexical import Terms, count_terms, runs_of_letters
from tracerank.ranker.code.passages import Passages
from tracerank.vectors import Vectors, unit_rows
from tracerank.words import stem, words

_PHRASE_END = re.compile(r"[,.;:]\s|\n")
_TITLE_AGAIN = 2
# BM25's. A file repeats its terms far more than a function does, and a long one is also likelier to have a link.
_SATURATION_OF_FILES, _SATURATION_OF_PASSAGES, _BY_LENGTH = 3.0, 1.5, 0.5
_ONE_SIDED_WEIGHT = 0.3
_LONGEST_NAME = 12  # words
_AS_PHRASE, _AS_IDENTIFIER = 0.5, 1.0


class Wording:
    """Each view has a row for each source, and one for each file or each passage."""

    def __init__(self, sources: Sequence[str], passages: Passages) -> None:
        groups = (
            sources,
            [text.partition("\n")[0] for text in sources],
            [f"{one.prose}\n{name}" for one, name in zip(passages.all, passages.own_names, strict=True)],
            passages.paths,
        )
        # Code repeats its identifiers so often that it pays to take each apart only once.
        phrases, distinct = count_terms(_PHRASE_END.split(text) for group in groups for text in group)
        spelt = [words(phrase) for phrase in distinct]
        of_phrases, vocabulary = count_terms(spelt)
        stem_of_word, stems = count_terms([stem(word)] for word in vocabulary)
        letters, _ = count_terms(map(runs_of_letters, vocabulary))
        pairs, _ = count_terms([f"{one} {other}" for one, other in pairwise(map(stem, own))] for own in spelt)
        by_word, edges = phrases @ of_phrases, np.cumsum([0, *map(len, groups)])

        def parts(counts: Any) -> tuple[Any, Any, Any, Any]:
            """Of the sources, their titles, the files, and the passages with their paths."""
            texts, titles, own, paths = (counts[start:end] for start, end in pairwise(edges))
            return texts, titles, passages.members @ own + paths, own + passages.members.T @ paths

        texts, titles, files, own = parts(by_word @ stem_of_word)
        self.source_sizes, self.file_sizes, passage_sizes = (part.sum(axis=1) for part in (texts, files, own))
        targets = files if passages.by_file else own[passages.of_target]
        self.terms = Terms.of_counts(vstack([texts, targets], "csr"), stems, len(sources))
        shared = (_rarity(texts) + _rarity(files)) * np.where(texts.sum(0) * files.sum(0), 1, _ONE_SIDED_WEIGHT)
        self.files = unit_rows(_damped(files) * _rarity(files))
        self.of_files = {"title": Vectors(*(unit_rows(_damped(part) * shared) for part in (titles, files)))}
        self.of_passages = {"name": _named(sources, passages.own_names)}
        kinds = {"words": (by_word, stem_of_word), "letters": (by_word, letters), "word_pairs": (phrases, pairs)}
        for kind, (holders, terms) in kinds.items():
            wanted = np.flatnonzero((holders[: len(sources)] @ terms).sum(axis=0))
            texts, titles, files, own = parts(holders @ terms[:, wanted])
            query = _damped(texts + _TITLE_AGAIN * titles) * np.sqrt(_rarity(texts) * _rarity(files))
            query = csr_array(query * (1 / np.maximum(query.sum(axis=1), 1e-9))[:, None], dtype=np.float32)
            self.of_files[kind] = Vectors(query, _saturated(files, self.file_sizes, _SATURATION_OF_FILES))
            self.of_passages[kind] = Vectors(query, _saturated(own, passage_sizes, _SATURATION_OF_PASSAGES))


def _rarity(counts: Any) -> Any:
    return np.log((counts.shape[0] + 1) / (counts.sign().sum(axis=0) + 0.5))


def _damped(counts: Any) -> Any:
    return csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), counts.shape, copy=True)


def _saturated(counts: Any, sizes: Any, saturation: float) -> Any:
    """By columns, since it is multiplied the other way round."""
    half = saturation * (1 - _BY_LENGTH + _BY_LENGTH * sizes / max(sizes.mean(), 1))
    values = counts.data / (counts.data + np.repeat(half, np.diff(counts.indptr)))
    return csr_array((values.astype(np.float32), counts.indices, counts.indptr), counts.shape).tocsc()


def _named(sources: Sequence[str], names: Sequence[str]) -> Vectors:
    """Whether a source spells out a passage's name of several words, and more so if as one identifier."""
    bearers, distinct = count_terms([name] if " " in name else [] for name in names)
    columns, cells = {name: at for at, name in enumerate(distinct)}, []
    for row, text in enumerate(sources):
        spelt, identifiers = split_name(text).split(), set(map(split_name, re.findall(r"\w+", text)))
        runs = {" ".join(spelt[at : at + size]) for at in range(len(spelt)) for size in range(2, _LONGEST_NAME + 1)}
        cells += [
            (row, columns[run], _AS_PHRASE + _AS_IDENTIFIER * (run in identifiers)) for run in columns.keys() & runs
        ]
    rows, found, weights = np.array(cells).reshape(-1, 3).T
    named = csr_array((weights, (rows.astype(int), found.astype(int))), (len(sources), len(distinct)))
    return Vectors(named.astype(np.float32), bearers.astype(np.float32).tocsc())
