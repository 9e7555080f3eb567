"""Loading an encoder through Sentence Transformers."""

from sentence_transformers import SentenceTransformer
from transformers import PreTrainedModel

from tracedata.support.errors import UserError
from tracerank.encoders.loading import check_length, check_tokenizer, loading, longest_input, safe_options
from tracerank.encoders.model_files import ModelFiles


def load_encoder(files: ModelFiles, max_length: int | None, device: str | None = None) -> SentenceTransformer:
    """With the model's own pooling, or mean pooling if it has none."""
    files.check_sentence_encoder()
    with loading(files):
        # Without local_files_only, the library asks the hub about the folder's path, for its model card.
        encoder = SentenceTransformer(
            str(files.folder), device=device, local_files_only=True, model_kwargs=safe_options()
        )
    check_tokenizer(files, encoder.tokenizer)
    model = transformer_of(encoder)
    encoder.max_seq_length = max_length or min(encoder.max_seq_length or 2**31, longest_input(model))
    check_length(files, model, encoder.max_seq_length)
    return encoder


def transformer_of(encoder: SentenceTransformer) -> PreTrainedModel:
    if encoder.transformers_model is None:
        raise UserError("This sentence encoder has no transformer in it. Use another.")
    return encoder.transformers_model
