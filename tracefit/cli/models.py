"""The commands that prepare an encoder and publish a checkpoint."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tracedata.support.errors import UserError, exit_on_user_error, say
from tracetrain.runs.command import PAIRS_HELP, Public


def adapt(
    project: Annotated[str, Argument(help=PAIRS_HELP)],
    model: Annotated[str, Option(metavar="ID", help="The encoder to start from.")],
    output: Annotated[Path, Option(metavar="DIR", help="A new folder, to give as --model when training.")],
    epochs: Annotated[int, Option(min=1)] = 10,
    learning_rate: Annotated[float, Option(min=0)] = 5e-5,
    max_length: Annotated[int, Option(min=8, help="Tokens in a text.")] = 128,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Teach an encoder a project's wording. This is masked-language-model training, and reads no links."""
    from tracedata.pair_table import load_project_or_table
    from tracedata.project import report_left_out
    from tracerank.encoders.tiny import find_encoder

    with exit_on_user_error():
        if output.exists() and any(output.iterdir()):
            raise UserError(f"{output} is not empty. Choose a new or empty --output.")
        loaded, files = load_project_or_table(project), find_encoder(model)
        report_left_out(loaded.left_out)
        from tracetrain import masked_lm

        settings = masked_lm.Adaptation(epochs, learning_rate, max_length, seed)
        if losses := masked_lm.adapt(files, loaded.texts, settings, output):
            say(f"Saved the encoder in {output}. Its loss went from {losses[0]:.2f} to {losses[1]:.2f}.")


def push(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="The output of a training run, or of a trainer's save_model.")
    ],
    repository: Annotated[str, Argument(metavar="REPO", help="Such as my-team/my-model.")],
    public: Public = False,
) -> None:
    """Upload a checkpoint to a private hub repository."""
    from tracetrain.hub import push as hub

    with exit_on_user_error():
        print(hub.push(folder, hub.Destination(repository, public)))
