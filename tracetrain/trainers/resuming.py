"""Which of Trainer's checkpoints `resume_from_checkpoint` means.

An output folder is often used again. An earlier run's checkpoints stay there, perhaps of a later stage than this run
has reached, so they are marked when a new run starts.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from tracedata.support.errors import UserError

_STATE_FILE = "trainer_state.json"  # Trainer writes it last
_EARLIER_RUN = "from-an-earlier-run"

Resume = str | os.PathLike[str] | bool | None


def checkpoint_to_resume(resume: Resume, stage_folders: Sequence[Path], writes: bool) -> Path | None:
    """Unless `resume` is True, a new run starts, from nothing or from the checkpoint that it names."""
    whole = [
        checkpoint
        for folder in stage_folders
        for checkpoint in sorted(filter(steps_done, folder.glob("checkpoint-*")), key=steps_done)
    ]
    if resume is True:
        if own := [checkpoint for checkpoint in whole if not (checkpoint / _EARLIER_RUN).exists()]:
            return own[-1]
        if whole:
            raise UserError(f"The last run saved no checkpoint. To go on from an earlier run, name one: {whole[-1]}.")
        raise UserError(f"{stage_folders[0]} holds no checkpoint. Train without resume_from_checkpoint.")
    named = Path(resume) if resume else None
    if named and not steps_done(named):
        raise UserError(f"{named} is not a whole checkpoint of a trainer. Name a checkpoint-N folder.")
    for checkpoint in whole if writes else ():
        if named and checkpoint.samefile(named):
            (checkpoint / _EARLIER_RUN).unlink(missing_ok=True)
        else:
            (checkpoint / _EARLIER_RUN).touch()
    return named


def begin_checkpoint(folder: Path) -> None:
    """Trainer writes in place. Until it has finished, the folder must not pass for the one that it replaces."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in (_STATE_FILE, _EARLIER_RUN):
        (folder / name).unlink(missing_ok=True)


def steps_done(checkpoint: Path) -> int:
    """0 for a checkpoint that was not written to its end."""
    try:
        return int(json.loads((checkpoint / _STATE_FILE).read_bytes())["global_step"])
    except OSError, ValueError:
        return 0
