"""Work out which encoder `--encoder` and `--fine-tune` ask for."""

from pathlib import Path
from typing import NamedTuple

from fraudlang.errors import FraudlangError
from fraudlang.language.pretrained.checkpoint import EXAMPLE, checkpoint_files, require_extra
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.language.pretrained.source import Source


class Choice(NamedTuple):
    """An encoder to use as it is, a checkpoint to fine-tune, or neither."""

    encoder: Encoder | None = None  # to use as it is
    checkpoint: Source | None = None  # to fine-tune


def choose_encoder(
    name: str | Path | None, fine_tune: bool | None, before: Choice | None = None
) -> Choice:
    """Find the encoder, so that a wrong choice fails before any parsing.

    An option that is None stays as it was `before`.
    """
    encoder, source = before or Choice()
    if not (source if fine_tune is None else fine_tune):
        name = name or (source.name if source else None)
        return Choice(encoder=Encoder.find(name) if name else encoder)
    if name := name or (encoder.name if encoder else None):
        source = None
    elif not source:
        raise FraudlangError(f"--fine-tune needs a model, such as --encoder {EXAMPLE}.")
    require_extra("--fine-tune")
    source = source or Source.find(str(name))
    checkpoint_files(source)
    return Choice(checkpoint=source)
