"""What an encoder makes of each text."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from tracedata.pairs import Texts
from tracedata.support.progress import progress_bar
from tracedata.support.startup import imports_without_gc
from tracerank.encoders.encoding_cache import EncodedText, EncodingCache, Floats
from tracerank.encoders.model_files import ModelFiles
from tracerank.encoders.runtimes import LONGEST_WINDOW, start_graph, start_torch
from tracerank.vectors import Vectors, check_finite

_TEXTS_AT_ONCE = 2048  # stored together, so an interrupted run loses no more


def encode_texts(files: ModelFiles, texts: Sequence[str]) -> list[EncodedText]:
    """A text longer than the encoder's window is read in several."""
    cache = EncodingCache(files.version)
    encoded = cache.read(texts)
    if missing := [text for text in dict.fromkeys(texts) if text not in encoded]:
        with imports_without_gc():
            tokenizer, length, run = start_graph(files, len(missing), in_8_bits=True) or start_torch(files)
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(length, LONGEST_WINDOW))
        unknown = [id_ for id_ in map(tokenizer.token_to_id, ("[UNK]", "<unk>")) if id_ is not None]
        with progress_bar("encoding", len(missing), "text", show=True, leave=False) as bar:
            for start in range(0, len(missing), _TEXTS_AT_ONCE):
                batch = missing[start : start + _TEXTS_AT_ONCE]
                windows = [[part.ids for part in (one, *one.overflowing)] for one in tokenizer.encode_batch(batch)]
                outputs = run([window for parts in windows for window in parts])
                for text, parts in zip(batch, windows, strict=True):
                    encoded[text] = _gathered(parts, [next(outputs) for _ in parts], unknown)
                    bar.update()
                cache.write({text: encoded[text] for text in batch})
    return [encoded[text] for text in texts]


def _gathered(windows: list[list[int]], outputs: list[tuple[Floats, Floats]], unknown: list[int]) -> EncodedText:
    vector = sum(len(states) * vector for vector, states in outputs)
    ids, states = np.concatenate(windows), np.concatenate([states for _, states in outputs])
    check_finite(states)
    order = np.argsort(ids, kind="stable")
    pieces, starts, counts = np.unique(ids[order], return_index=True, return_counts=True)
    sums = np.add.reduceat(states[order], starts)
    sums *= 127 / np.maximum(np.abs(sums).max(axis=1, keepdims=True), 1e-9)
    whole = np.rint(sums).astype(np.int8)
    unread = float(np.isin(ids, unknown).mean())
    return EncodedText(np.asarray(vector, np.float32), unread, pieces.astype(np.int32), counts.astype(np.int32), whole)


@lru_cache(maxsize=16)
def exact_vectors(files: ModelFiles, max_length: int | None, texts: Texts) -> Vectors:
    """What Sentence Transformers gives: in full precision, and of as much of each text as fits one window."""
    runtime = start_graph(files, len(texts.sources + texts.targets), in_8_bits=False)
    if runtime is None or (max_length or 0) > runtime.max_length:
        with imports_without_gc():
            from tracerank.encoders.sentence_encoder import encode, load_encoder

        return encode(load_encoder(files, max_length), texts)
    runtime.tokenizer.no_padding()
    runtime.tokenizer.enable_truncation(max_length or runtime.max_length)

    def vectors(distinct: list[str]) -> Iterator[Floats]:
        with progress_bar("encoding", len(distinct), "text", show=True, leave=False) as bar:
            for vector, _ in runtime.run([one.ids for one in runtime.tokenizer.encode_batch(distinct)]):
                bar.update()
                yield vector

    return Vectors.of(texts, lambda distinct: list(vectors(distinct)))
