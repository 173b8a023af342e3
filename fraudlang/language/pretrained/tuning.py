"""Fine-tune a transformer to tell fraud. This needs the `encoders` extra.

The network gives each word piece a weight, and a text's log-odds are their mean plus a bias.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from fraudlang.batches import core_count
from fraudlang.errors import FraudlangError
from fraudlang.language.pretrained import transformer
from fraudlang.language.pretrained.network import Network, Pieces
from fraudlang.language.pretrained.source import cause_of
from fraudlang.language.pretrained.windows import Cutter
from fraudlang.progress import advance

_EPOCHS, _MOST_EPOCHS, _LEAST_STEPS = 3, 10, 100
_BATCH = 16
_RATE, _RATE_AT_WIDTH = 1e-4, 384  # a wider network needs smaller steps
_HEAD_RATE = 1e-3
_WARM_UP = 0.1
_PIECES_PER_PASS, _MOST_PADDING = 2048, 64
_MOST_PADDING_IF_FAST = 200  # where padding costs less than another pass


class Example(NamedTuple):
    pieces: Pieces
    fraud: bool
    weight: float


class _Scorer(torch.nn.Module):
    def __init__(self, body: Any) -> None:
        super().__init__()
        self.body, self.head = body, torch.nn.Linear(body.config.hidden_size, 1)
        torch.nn.init.zeros_(self.head.weight)
        torch.nn.init.zeros_(self.head.bias)
        # Pieces that the corpus lacks stay comparable with those it has, in other languages too.
        body.get_input_embeddings().requires_grad_(False)

    def forward(self, input_ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        states = self.body(input_ids=input_ids, attention_mask=mask).last_hidden_state
        return torch.nn.functional.linear(states, self.head.weight)[..., 0]


class Tuner:
    """Tunes fresh copies of one checkpoint, on a GPU or on all cores. Not for several threads."""

    def __init__(self, folder: Path) -> None:
        body, self._tokenizer = transformer.load(folder)
        self._width = transformer.width_of(body)
        self.cutter = Cutter(self._tokenizer, self._width)
        self._start = _Scorer(body).eval()
        self._program = transformer.export(self._start)  # now, as it may fail
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._kind = torch.device(self._device).type
        self._is_fast = _has_fast_bfloat16(self._kind)
        self._threads = min(torch.get_num_threads(), core_count())

    def tune(self, examples: Sequence[Example], seed: int) -> tuple[Network, float]:
        """Train a fresh copy. Return a network that gives each piece its weight, and the bias."""
        torch.set_num_threads(self._threads)
        try:
            scorer = copy.deepcopy(self._start).to(self._device)
            self._train(scorer, examples, seed)
        except RuntimeError as error:
            raise FraudlangError(
                f"Fine-tuning failed on the {self._device} device ({cause_of(error)}). Try a "
                "smaller --encoder, or the CPU with CUDA_VISIBLE_DEVICES set to nothing."
            ) from error
        kept = self._program.model.graph.initializers
        tuned = scorer.cpu().named_parameters(remove_duplicate=False)
        self._program.apply_weights({name: weight.data for name, weight in tuned if name in kept})
        graph = transformer.serialised(self._program)
        return Network(graph, self._tokenizer, self._width), scorer.head.bias.item()

    def _train(self, scorer: _Scorer, examples: Sequence[Example], seed: int) -> None:
        frauds = sum(example.weight for example in examples if example.fraud)
        total = sum(example.weight for example in examples)
        scorer.head.bias.data.fill_(math.log((frauds + 1) / (total - frauds + 1)))
        rate = _RATE * min(1, _RATE_AT_WIDTH / scorer.head.in_features) ** 1.5
        groups = [
            {
                "params": [weight for weight in scorer.body.parameters() if weight.requires_grad],
                "lr": rate,
            },
            {"params": scorer.head.parameters(), "lr": _HEAD_RATE},
        ]
        optimiser = torch.optim.AdamW(groups, fused=True)
        batches = _batches(examples, np.random.default_rng(seed))
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda step: min((step + 1) / (_WARM_UP * len(batches)), 1 - step / len(batches)),
        )
        for step, batch in enumerate(batches):
            advance("Fine-tuning", step / len(batches), f"{len(examples):,} texts")
            for alike in passes(batch, _MOST_PADDING_IF_FAST if self._is_fast else _MOST_PADDING):
                (self._loss(scorer, alike) / _BATCH).backward()
            torch.nn.utils.clip_grad_norm_(scorer.parameters(), 1, error_if_nonfinite=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    def _loss(self, scorer: _Scorer, examples: Sequence[Example]) -> torch.Tensor:
        pieces, mask = padded(examples)
        inside = torch.zeros(mask.shape)
        for row, example in zip(inside, examples, strict=True):
            row[: len(example.pieces)][self.cutter.inside] = 1
        answers = [(example.fraud, example.weight) for example in examples]
        fraud, weights = torch.tensor(answers, dtype=torch.float32, device=self._device).T
        with torch.autocast(self._kind, torch.bfloat16, enabled=self._is_fast):
            by_piece = scorer(pieces.to(self._device), mask.to(self._device)).float()
        shares = (inside / inside.sum(dim=1, keepdim=True)).to(self._device)
        logits = (by_piece * shares).sum(dim=1) + scorer.head.bias
        return torch.nn.functional.binary_cross_entropy_with_logits(
            logits, fraud, weights, reduction="sum"
        )


def _has_fast_bfloat16(device: str) -> bool:
    """Whether the hardware has bfloat16. Emulated, it is far slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _batches(examples: Sequence[Example], random: np.random.Generator) -> list[list[Example]]:
    count = math.ceil(len(examples) / _BATCH)
    epochs = min(max(_EPOCHS, math.ceil(_LEAST_STEPS / max(1, count))), _MOST_EPOCHS)
    return [
        [examples[row] for row in rows.tolist()]
        for _ in range(epochs)
        for rows in np.array_split(random.permutation(len(examples)), max(1, count))
    ]


def passes(batch: Sequence[Example], most_padding: int = _MOST_PADDING) -> Iterator[list[Example]]:
    """Split a batch by length, which bounds both memory and the work lost on padding."""
    alike: list[Example] = []
    for example in sorted(batch, key=lambda item: len(item.pieces)):
        length = len(example.pieces)
        padding = sum(length - len(other.pieces) for other in alike)
        if padding > most_padding or length * (len(alike) + 1) > _PIECES_PER_PASS:
            yield alike
            alike = []
        alike.append(example)
    if alike:
        yield alike


def padded(examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
    """Pad the pieces into one matrix, and give the mask of the real ones."""
    rows = [torch.tensor(example.pieces) for example in examples]
    pad = torch.nn.utils.rnn.pad_sequence
    return pad(rows, batch_first=True), pad(list(map(torch.ones_like, rows)), batch_first=True)
