"""The model card that is saved beside a text model."""

from collections.abc import Mapping
from typing import Any


def model_card(version: str, settings: Mapping[str, Any]) -> str:
    training = settings["training"]
    return f"""# {version}

A fraudlang text model. A score is a reason to look at an event, and no proof of fraud.

| | |
|---|---|
| method | {settings["method"]} |
| flags scores above | {settings["threshold"]:.4g} |
| parser | {training["parser"]} |
| word vectors | {training["vectors"]} |
| fraudulent events | {training["fraudulent"]:,} |
| legitimate events | {training["legitimate"]:,} |
| unlabelled events | {training["unlabelled"]:,} |
| seed | {training["seed"]} |

The folder holds words of the training text. Share it as you would that text.
"""
