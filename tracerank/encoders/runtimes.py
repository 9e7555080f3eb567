"""Running an encoder: a plain BERT through ONNX Runtime, and any other through torch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tracedata.support.startup import imports_without_gc
from tracerank.encoders.encoding_cache import Floats
from tracerank.encoders.model_files import ModelFiles
from tracerank.machine import in_threads, visible_gpus

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_LONGEST_WINDOW = 512
_TEXTS_WORTH_A_GPU = 200  # fewer are done before torch has been imported
_TORCH_TOKENS_AT_ONCE = 8192

# From windows of token ids, and how many of the first are the prompt's, to each one's vector and tokens' states.
type _Run = Callable[[list[list[int]], int], Iterator[tuple[Floats, Floats]]]


class Window(NamedTuple):
    """As much of a text as the encoder reads at once. The prompt's words are not among its tokens."""

    ids: list[int]
    states: Floats
    vector: Floats


@dataclass(frozen=True)
class Runtime:
    tokenizer: Tokenizer
    max_length: int
    run: _Run
    reads_on: bool  # past a text's first window

    @cached_property
    def unknown_ids(self) -> list[int]:
        return [id_ for id_ in map(self.tokenizer.token_to_id, ("[UNK]", "<unk>")) if id_ is not None]

    def read(self, texts: Sequence[str], prompt: str) -> Iterator[list[Window]]:
        """Each text's windows. The prompt opens the first."""
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.max_length)
        encodings = self.tokenizer.encode_batch([prompt + text for text in texts])
        later = [[part.ids for part in one.overflowing] if self.reads_on else [] for one in encodings]
        words = self._prompt_words(prompt)
        firsts = self.run([one.ids for one in encodings], words.stop)
        others = self.run([ids for parts in later for ids in parts], 0)
        for one, parts, (vector, states) in zip(encodings, later, firsts, strict=True):
            ids = one.ids
            if words.start < words.stop < len(ids):
                ids, states = ids[: words.start] + ids[words.stop :], np.delete(states, words, axis=0)
            outputs = zip(parts, others, strict=False)
            yield [Window(ids, states, vector), *(Window(ids, states, vector) for ids, (vector, states) in outputs)]

    def _prompt_words(self, prompt: str) -> slice:
        is_special = self.tokenizer.encode(prompt).special_tokens_mask
        start = len([*takewhile(bool, is_special)])
        return slice(start, start + is_special.count(0)) if 0 in is_special else slice(0, 0)


def start_quick(files: ModelFiles) -> Runtime:
    """In 8 bits for a plain BERT. That is so on every machine, so that a GPU changes no score."""
    with imports_without_gc():
        tokenizer, length, run = _graph(files, in_8_bits=True) if _plain_bert_pooling(files) else _torch(files, None)
    return Runtime(tokenizer, min(length, _LONGEST_WINDOW), run, reads_on=True)


def start_exact(files: ModelFiles, max_length: int | None, text_count: int) -> Runtime:
    """In full precision, on whichever is quicker."""
    fits_graph = _plain_bert_pooling(files) and (max_length or 0) <= files.config["max_position_embeddings"]
    with imports_without_gc():
        takes_graph = fits_graph and not (text_count >= _TEXTS_WORTH_A_GPU and _has_gpu())
        tokenizer, length, run = _graph(files, in_8_bits=False) if takes_graph else _torch(files, max_length)
    return Runtime(tokenizer, max_length or length, run, reads_on=False)


def _graph(files: ModelFiles, in_8_bits: bool) -> tuple[Tokenizer, int, _Run]:
    from tracerank.encoders.bert_graph import BertGraph

    graph, pooling = BertGraph(files, in_8_bits), _plain_bert_pooling(files)
    pools_prompt = files.settings("1_Pooling/config.json").get("include_prompt", True)

    def run(windows: list[list[int]], prompt_length: int) -> Iterator[tuple[Floats, Floats]]:
        def read(ids: list[int]) -> tuple[Floats, Floats]:
            states = graph.token_states(ids)
            pooled = states if pools_prompt else states[min(prompt_length, len(ids) - 1) :]
            return pooled[0].copy() if pooling == "cls" else pooled.mean(axis=0), states

        return in_threads(read, windows)

    limits = (
        files.settings("sentence_bert_config.json").get("max_seq_length"),
        files.settings("tokenizer_config.json").get("model_max_length"),
        files.config["max_position_embeddings"],
    )
    return graph.tokenizer, int(min(filter(None, limits))), run


def _torch(files: ModelFiles, max_length: int | None) -> tuple[Tokenizer, int, _Run]:
    import torch

    from tracerank.encoders.sentence_encoder import load_encoder

    encoder = load_encoder(files, max_length).eval()

    def run(windows: list[list[int]], prompt_length: int) -> Iterator[tuple[Floats, Floats]]:
        outputs: dict[int, tuple[Floats, Floats]] = {}
        waiting = sorted(range(len(windows)), key=lambda at: len(windows[at]))
        while waiting:
            count = max(1, _TORCH_TOKENS_AT_ONCE // len(windows[waiting[-1]]))
            waiting, batch = waiting[:-count], waiting[-count:]
            inputs = encoder.tokenizer.pad({"input_ids": [windows[at] for at in batch]}, return_tensors="pt")
            with torch.inference_mode():
                prompted = {"prompt_length": prompt_length} if prompt_length else {}
                mask = {"attention_mask": inputs["attention_mask"].to(encoder.device, copy=True)}  # pooling edits it
                found = encoder({"input_ids": inputs["input_ids"].to(encoder.device), **mask, **prompted})
            vectors, states = (found[name].float().cpu().numpy() for name in ("sentence_embedding", "token_embeddings"))
            real = inputs["attention_mask"].bool().numpy()
            outputs |= {at: (vectors[row], states[row, real[row]]) for row, at in enumerate(batch)}
        return (outputs[at] for at in range(len(windows)))

    encoder.tokenizer.deprecation_warnings["Asking-to-pad-a-fast-tokenizer"] = True
    return encoder.tokenizer.backend_tokenizer, encoder.max_seq_length or _LONGEST_WINDOW, run


def _plain_bert_pooling(files: ModelFiles) -> str | None:
    """Either "mean" or "cls", if the encoder is no more than a standard BERT with that pooling."""
    files.check_sentence_encoder()
    config, pooling = files.config, files.settings("1_Pooling/config.json")
    modules = {module["type"].rpartition(".")[2] for module in files.settings("modules.json")}
    modes = {key for key, value in pooling.items() if key.startswith("pooling_mode_") and value}
    is_plain = (
        (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
        == ("bert", "gelu", "absolute")
        and "bfloat16" not in (config.get("dtype"), config.get("torch_dtype"))
        and modules <= {"Transformer", "Pooling", "Normalize"}
        and not files.settings("sentence_bert_config.json").get("do_lower_case")
        and all((files.folder / name).is_file() for name in ("model.safetensors", "tokenizer.json"))
    )
    mode = "".join(modes).removeprefix("pooling_mode_").partition("_token")[0] or pooling.get("pooling_mode", "mean")
    return mode if is_plain and len(modes) <= 1 and mode in ("mean", "cls") else None


def _has_gpu() -> bool:
    if not (visible_gpus() and find_spec("torch")):
        return False
    import torch

    return torch.cuda.is_available()
