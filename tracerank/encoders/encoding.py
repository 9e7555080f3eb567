"""What an encoder makes of each text. A text is read after its side's prompt, if the model has one."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, islice

import numpy as np

from tracedata.pairs import Texts
from tracedata.support.progress import progress_bar
from tracerank.encoders.encoding_cache import EncodedText, EncodingCache
from tracerank.encoders.model_files import ModelFiles
from tracerank.encoders.runtimes import Runtime, Window, start_exact, start_quick
from tracerank.vectors import Vectors, check_finite, unit_rows

_TEXTS_AT_ONCE = 2048
_STORED_TOGETHER = 512  # while the encoder reads on; an interrupted run loses no more


def encode_sides(files: ModelFiles, texts: Texts) -> list[EncodedText]:
    """The sources, then the targets."""
    for_sources, for_targets = files.prompts
    if for_sources == for_targets:
        return encode_texts(files, texts.sources + texts.targets)
    start = cache(lambda: start_quick(files))
    return _encode(files, texts.sources, for_sources, start) + _encode(files, texts.targets, for_targets, start)


def encode_texts(files: ModelFiles, texts: Sequence[str]) -> list[EncodedText]:
    """As targets. A text longer than the encoder's window is read in several."""
    return _encode(files, texts, files.prompts[1], lambda: start_quick(files))


@lru_cache(maxsize=16)
def exact_vectors(files: ModelFiles, max_length: int | None, texts: Texts) -> Vectors:
    """What Sentence Transformers gives: in full precision, and of as much of each text as fits one window."""
    runtime = start_exact(files, max_length, len(texts.sources + texts.targets))
    sides = []
    for side, prompt in zip((texts.sources, texts.targets), files.prompts, strict=True):
        vectors = {text: window.vector for text, (window,) in _read(runtime, list(dict.fromkeys(side)), prompt)}
        check_finite(rows := np.array([vectors[text] for text in side]))
        sides.append(unit_rows(rows))
    return Vectors(*sides)


def _encode(files: ModelFiles, texts: Sequence[str], prompt: str, start: Callable[[], Runtime]) -> list[EncodedText]:
    store = EncodingCache(files.version, prompt)
    encoded = store.read(texts)
    if missing := [text for text in dict.fromkeys(texts) if text not in encoded]:
        runtime = start()
        gathered = (
            (text, _gathered(windows, runtime.unknown_ids)) for text, windows in _read(runtime, missing, prompt)
        )
        while fresh := dict(islice(gathered, _STORED_TOGETHER)):
            store.write(fresh)
            encoded |= fresh
    return [encoded[text] for text in texts]


def _read(runtime: Runtime, texts: list[str], prompt: str) -> Iterator[tuple[str, list[Window]]]:
    with progress_bar("encoding", len(texts), "text", show=True, leave=False) as bar:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = texts[start : start + _TEXTS_AT_ONCE]
            for text, windows in zip(batch, runtime.read(batch, prompt), strict=True):
                bar.update()
                yield text, windows


def _gathered(windows: list[Window], unknown_ids: list[int]) -> EncodedText:
    """Texts are short, so plain Python groups their pieces faster than NumPy's unique and reduceat do."""
    vector = sum(len(window.ids) * window.vector for window in windows)
    states, places = np.concatenate([one.states for one in windows]), dict[int, list[int]]()
    for place, piece in enumerate(chain.from_iterable(one.ids for one in windows)):
        places.setdefault(piece, []).append(place)
    pieces, groups = zip(*sorted(places.items()), strict=True)
    sums = states[[group[0] for group in groups]]
    for row, group in enumerate(groups):
        for place in group[1:]:
            sums[row] += states[place]
    check_finite(largest := np.abs(sums).max(axis=1, keepdims=True))
    sums *= 127 / np.maximum(largest, 1e-9)
    unread = sum(len(places.get(piece, ())) for piece in unknown_ids) / len(states)
    counts, whole = np.array([*map(len, groups)], np.int32), np.rint(sums, out=sums).astype(np.int8)
    return EncodedText(np.asarray(vector, np.float32), unread, np.array(pieces, np.int32), counts, whole)
