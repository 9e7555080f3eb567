"""Running an encoder on token ids: a plain BERT through ONNX Runtime, and any other through torch."""

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from tracerank.encoders.encoding_cache import Floats
from tracerank.encoders.model_files import ModelFiles
from tracerank.machine import in_threads, visible_gpus

if TYPE_CHECKING:
    from tokenizers import Tokenizer

LONGEST_WINDOW = 512
_TEXTS_WORTH_A_GPU = 200  # fewer are done before torch has been imported
_TORCH_TOKENS_AT_ONCE = 8192


class Runtime(NamedTuple):
    tokenizer: "Tokenizer"
    max_length: int
    run: Callable[[list[list[int]]], Iterator[tuple[Floats, Floats]]]  # to each window's vector and tokens' states


def start_graph(files: ModelFiles, text_count: int, in_8_bits: bool) -> Runtime | None:
    """None where torch is needed, or is quicker."""
    files.check_sentence_encoder()
    pooling = _plain_bert_pooling(files)
    if pooling is None or (text_count >= _TEXTS_WORTH_A_GPU and _has_gpu()):
        return None
    from tracerank.encoders.bert_graph import BertGraph

    graph = BertGraph(files, in_8_bits)

    def read(ids: list[int]) -> tuple[Floats, Floats]:
        states = graph.token_states(ids)
        return states[0].copy() if pooling == "cls" else states.mean(axis=0), states

    limits = (
        _settings(files, "sentence_bert_config.json").get("max_seq_length"),
        _settings(files, "tokenizer_config.json").get("model_max_length"),
        files.config["max_position_embeddings"],
    )
    return Runtime(graph.tokenizer, int(min(filter(None, limits))), lambda windows: in_threads(read, windows))


def start_torch(files: ModelFiles) -> Runtime:
    import torch

    from tracerank.encoders.sentence_encoder import load_encoder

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
    return Runtime(encoder.tokenizer.backend_tokenizer, encoder.max_seq_length or LONGEST_WINDOW, run)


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
        and not _settings(files, "config_sentence_transformers.json").get("default_prompt_name")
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
