"""What an encoder makes of each text, by the quickest runtime that can run it."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from tracedata.progress import progress_bar
from tracedata.startup import lasting_imports
from tracerank.encoding_cache import EncodedText, EncodingCache, Floats
from tracerank.machine import granted_threads, visible_gpus
from tracerank.method import DivergedError
from tracerank.model_files import ModelFiles

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# From each window's token ids to its vector and its tokens' states.
Runtime: TypeAlias = Callable[[list[list[int]]], Iterator[tuple[Floats, Floats]]]

_TEXTS_AT_ONCE = 2048  # stored together, so an interrupted run loses no more
_TEXTS_WORTH_A_GPU = 200  # fewer are done before torch has been imported
_TORCH_TOKENS_AT_ONCE = 8192
_LONGEST_WINDOW = 512


def encode_texts(files: ModelFiles, texts: Sequence[str]) -> list[EncodedText]:
    """A text longer than the encoder's window is read in several."""
    cache = EncodingCache(files.version)
    encoded = cache.read(texts)
    if missing := [text for text in dict.fromkeys(texts) if text not in encoded]:
        with lasting_imports():
            tokenizer, length, runtime = _start(files, len(missing))
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(length, _LONGEST_WINDOW))
        unknown = [id_ for id_ in map(tokenizer.token_to_id, ("[UNK]", "<unk>")) if id_ is not None]
        with progress_bar("encoding", len(missing), "text", show=True, leave=False) as bar:
            for start in range(0, len(missing), _TEXTS_AT_ONCE):
                batch = missing[start : start + _TEXTS_AT_ONCE]
                windows = [[part.ids for part in (one, *one.overflowing)] for one in tokenizer.encode_batch(batch)]
                outputs = runtime([window for parts in windows for window in parts])
                for text, parts in zip(batch, windows, strict=True):
                    encoded[text] = _gathered(parts, [next(outputs) for _ in parts], unknown)
                    bar.update()
                cache.write({text: encoded[text] for text in batch})
    return [encoded[text] for text in texts]


def _gathered(windows: list[list[int]], outputs: list[tuple[Floats, Floats]], unknown: list[int]) -> EncodedText:
    vector = sum(len(states) * vector for vector, states in outputs)
    ids, states = np.concatenate(windows), np.concatenate([states for _, states in outputs])
    if not np.isfinite(states).all():
        raise DivergedError("The encoder's vectors are not numbers. Train it at a lower learning rate.")
    order = np.argsort(ids, kind="stable")
    pieces, starts, counts = np.unique(ids[order], return_index=True, return_counts=True)
    sums = np.add.reduceat(states[order], starts)
    sums *= 127 / np.maximum(np.abs(sums).max(axis=1, keepdims=True), 1e-9)
    whole = np.rint(sums).astype(np.int8)
    unread = float(np.isin(ids, unknown).mean())
    return EncodedText(np.asarray(vector, np.float32), unread, pieces.astype(np.int32), counts.astype(np.int32), whole)


def _start(files: ModelFiles, text_count: int) -> tuple["Tokenizer", int, Runtime]:
    files.check_sentence_encoder()
    pooling = _plain_bert_pooling(files)
    if pooling is None or (text_count >= _TEXTS_WORTH_A_GPU and _has_gpu()):
        return _start_torch(files)
    from tracerank.bert_graph import BertGraph

    graph = BertGraph(files)

    def read(ids: list[int]) -> tuple[Floats, Floats]:
        states = graph.token_states(ids)
        return states[0] if pooling == "cls" else states.mean(axis=0), states

    def run(windows: list[list[int]]) -> Iterator[tuple[Floats, Floats]]:
        pool = ThreadPoolExecutor(granted_threads())
        try:
            yield from pool.map(read, windows)
        finally:
            pool.shutdown(cancel_futures=True)

    limits = (
        _settings(files, "sentence_bert_config.json").get("max_seq_length"),
        _settings(files, "tokenizer_config.json").get("model_max_length"),
        files.config["max_position_embeddings"],
    )
    return graph.tokenizer, int(min(filter(None, limits))), run


def _start_torch(files: ModelFiles) -> tuple["Tokenizer", int, Runtime]:
    import torch

    from tracerank.sentence_encoder import load_encoder

    encoder = load_encoder(files, None).eval()

    def run(windows: list[list[int]]) -> Iterator[tuple[Floats, Floats]]:
        outputs: dict[int, tuple[Floats, Floats]] = {}
        waiting = sorted(range(len(windows)), key=lambda at: len(windows[at]))
        while waiting:
            count = max(1, _TORCH_TOKENS_AT_ONCE // len(windows[waiting[-1]]))
            waiting, batch = waiting[:-count], waiting[-count:]
            inputs = encoder.tokenizer.pad({"input_ids": [windows[at] for at in batch]}, return_tensors="pt")
            with torch.inference_mode():
                found = encoder(dict(inputs.to(encoder.device)))
            vectors, states = (found[name].float().cpu().numpy() for name in ("sentence_embedding", "token_embeddings"))
            real = inputs["attention_mask"].bool().cpu().numpy()
            outputs |= {at: (vectors[row], states[row, real[row]]) for row, at in enumerate(batch)}
        return (outputs[at] for at in range(len(windows)))

    encoder.tokenizer.deprecation_warnings["Asking-to-pad-a-fast-tokenizer"] = True
    return encoder.tokenizer.backend_tokenizer, encoder.max_seq_length or _LONGEST_WINDOW, run


def _plain_bert_pooling(files: ModelFiles) -> str | None:
    """Either "mean" or "cls", if the encoder is no more than a standard BERT with that pooling."""
    config, pooling = files.config, _settings(files, "1_Pooling/config.json")
    modules = {module["type"].rpartition(".")[2] for module in _settings(files, "modules.json")}
    modes = {key for key, value in pooling.items() if key.startswith("pooling_mode_") and value}
    is_plain = (
        (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
        == ("bert", "gelu", "absolute")
        and "bfloat16" not in (config.get("dtype"), config.get("torch_dtype"))
        and modules <= {"Transformer", "Pooling", "Normalize"}
        and not _settings(files, "sentence_bert_config.json").get("do_lower_case")
        and all((files.folder / name).is_file() for name in ("model.safetensors", "tokenizer.json"))
    )
    mode = "".join(modes).removeprefix("pooling_mode_").partition("_token")[0] or pooling.get("pooling_mode", "mean")
    return mode if is_plain and len(modes) <= 1 and mode in ("mean", "cls") else None


def _settings(files: ModelFiles, name: str) -> Any:
    return json.loads(path.read_bytes()) if (path := files.folder / name).is_file() else {}


def _has_gpu() -> bool:
    if not visible_gpus():
        return False
    import torch

    return torch.cuda.is_available()
