"""What an encoder gains, frozen and fine-tuned, beside a fine-tuned MiniLM alone.

python -m benchmarks.encoders DATA [phones comments sms reviews]
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import print_table, read_rows
from fraudlang import FraudClassifier
from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.metrics import average_precision, measure
from fraudlang.io.reading.labels import read_labels
from fraudlang.language.pretrained.checkpoint import EXAMPLE

CORPORA = ("phones", "comments", "sms", "reviews")
_EPOCHS, _BATCH, _RATE, _PIECES = 3, 16, 1e-4, 256


def fine_tuned_alone(texts: Sequence[str], fraud: Booleans, new: Sequence[str]) -> Floats:
    """The usual recipe: every weight, dropout, mean pooling, and a rate that warms up and falls."""
    import torch
    from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

    from fraudlang.language.pretrained.tuning import Example, padded, passes

    torch.manual_seed(0)
    tokenizer, body = AutoTokenizer.from_pretrained(EXAMPLE), AutoModel.from_pretrained(EXAMPLE)
    head = torch.nn.Linear(body.config.hidden_size, 1)
    weights = [*body.parameters(), *head.parameters()]

    def example(text: str, label: bool = False) -> Example:
        return Example(tokenizer(text, truncation=True, max_length=_PIECES).input_ids, label, 1)

    def logits(some: list[Example]) -> Any:
        pieces, mask = padded(some)
        states = body(input_ids=pieces, attention_mask=mask).last_hidden_state
        return head((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))[:, 0]

    known = list(map(example, texts, fraud.tolist()))
    batches = [rows for _ in range(_EPOCHS) for rows in torch.randperm(len(known)).split(_BATCH)]
    optimiser = torch.optim.AdamW(weights, _RATE, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
    loss = torch.nn.BCEWithLogitsLoss(reduction="sum")
    body.train()
    for rows in batches:
        for some in passes([known[row] for row in rows]):
            labels = torch.tensor([float(own.fraud) for own in some])
            (loss(logits(some), labels) / len(rows)).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    body.eval()
    with torch.no_grad():
        return np.array([logits([example(text)]).double().sigmoid().item() for text in new])


def ours(texts: Sequence[str], fraud: Booleans, new: Sequence[str], **options: Any) -> Floats:
    return FraudClassifier(**options).fit(texts, fraud).predict_proba(new)[:, 1]


METHODS: dict[str, Callable[[Sequence[str], Booleans, Sequence[str]], Floats]] = {
    "fraudlang": ours,
    "--encoder": partial(ours, encoder=EXAMPLE),
    "--encoder --fine-tune": partial(ours, encoder=EXAMPLE, fine_tune=True),
    "fine-tuned MiniLM alone": fine_tuned_alone,
}


def split(data: Path, name: str) -> tuple[list[str], Booleans, list[str], Booleans]:
    """The first 60% of a corpus in time, or its first three folds, and then the rest."""
    rows = read_rows(data / "text" / f"{name}.csv")
    texts = np.array([row["text"] for row in rows], object)
    fraud = np.array(read_labels([row["label"] for row in rows]))
    known = np.arange(len(rows)) < 0.6 * len(rows)
    if "fold" in rows[0]:
        known = np.array([int(row["fold"]) <= 3 for row in rows])
    return list(texts[known]), fraud[known], list(texts[~known]), fraud[~known]


def errors(data: Path, name: str) -> Iterator[list[str]]:
    *given, fraud = split(data, name)
    for method, fit_and_score in METHODS.items():
        scores = fit_and_score(*given)  # type: ignore[arg-type]
        calibration = measure(fraud, scores, scores > 0.5)["calibration_error"]
        yield [method, f"{1 - average_precision(fraud, scores):.4f}", f"{calibration:.3f}"]


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    asked = options.parse_args()
    for corpus in asked.corpora:
        print_table([corpus, "error", "calibration error"], errors(asked.data, corpus))
