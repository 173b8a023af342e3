"""The two networks, in PyTorch. Inputs are (word, sentence, clue) rows of one embedding table."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fraudlang.language.parsing.builtin.spelling import UNKNOWN
from fraudlang.language.parsing.scheme import RELATIONS, ROOT, TAGS

_FARTHEST = 20
_NEVER = -1e9


def _drop(states: Tensor, rate: float, training: bool) -> Tensor:
    """Apply dropout that hides the same units along a whole sentence."""
    if not training:
        return states
    return states * functional.dropout(torch.ones_like(states[:1]), rate)


class _Reader(nn.Module):
    """Summed clue embeddings under a stack of bidirectional LSTMs."""

    def __init__(self, clues: int, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.embedding = nn.Embedding(clues, width, padding_idx=UNKNOWN)
        self.embedding.weight.data *= 0.1
        self.layers = nn.ModuleList(
            nn.LSTM(2 * width if level else width, width, bidirectional=True)
            for level in range(depth)
        )

    def forward(self, spellings: Tensor) -> list[Tensor]:
        states = [self.embedding(spellings).float().sum(dim=2)]
        for level, layer in enumerate(self.layers):
            output = layer(_drop(states[-1], self.dropout, self.training))[0]
            states.append(output + states[-1] if level else output)
        return states[1:]


class Segmenter(nn.Module):
    """Gives each word the log-odds that it opens a sentence."""

    outputs = ("opening",)

    def __init__(self, clues: int, width: int = 32) -> None:
        super().__init__()
        self.reader = _Reader(clues, width, depth=2, dropout=0.2)
        self.opening = nn.Linear(2 * width, 1)
        # Learning tags on the side teaches it where a clause is complete.
        self.tag = nn.Linear(2 * width, len(TAGS))

    def forward(self, spellings: Tensor) -> Tensor:
        return self.opening(self.reader(spellings)[-1])[..., 0].T

    def loss(self, spellings: Tensor, tags: Tensor, opens: Tensor) -> Tensor:
        lower, upper = self.reader(spellings)
        opening = self.opening(upper)[..., 0].T
        return 3 * functional.binary_cross_entropy_with_logits(
            opening[:, 1:], opens[:, 1:].float(), reduction="sum"
        ) + 0.5 * _summed_loss(self.tag(lower).transpose(0, 1), tags)


class TaggerParser(nn.Module):
    """Scores every head for every word, after Dozat and Manning. A root heads itself."""

    outputs = ("tags", "heads", "relations", "arc_scores")

    def __init__(self, clues: int, width: int = 96) -> None:
        super().__init__()
        self.reader = _Reader(clues, width, depth=3, dropout=0.3)
        self.tag = nn.Linear(2 * width, len(TAGS))
        self.roles = nn.Linear(2 * width, 4 * width)
        self.arc = nn.Linear(width, width)
        self.root = nn.Linear(width, 1)
        self.arc_distance = nn.Embedding(2 * _FARTHEST + 1, 1)
        self.relation_distance = nn.Embedding(2 * _FARTHEST + 1, width)
        self.relation = nn.Linear(width, len(RELATIONS))
        for weight in (self.arc.weight, self.arc_distance.weight, self.relation_distance.weight):
            nn.init.zeros_(weight)

    def forward(self, spellings: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        tag_scores, arc_scores, dependent, head = self._score(spellings)
        arc_scores = arc_scores.log_softmax(dim=2)
        places = torch.arange(arc_scores.shape[1])
        itself = places[:, None] == places
        is_root = (arc_scores * itself).sum(dim=2).argmax(dim=1, keepdim=True) == places
        heads = torch.where(is_root, places, arc_scores.masked_fill(itself, _NEVER).argmax(dim=2))
        relation_scores = self._relation_scores(dependent, head, heads)
        relation_scores = relation_scores + _NEVER * (torch.arange(len(RELATIONS)) == ROOT)
        return tag_scores.argmax(dim=2), heads, relation_scores.argmax(dim=2), arc_scores

    def loss(self, spellings: Tensor, tags: Tensor, heads: Tensor, relations: Tensor) -> Tensor:
        tag_scores, arc_scores, dependent, head = self._score(spellings)
        return (
            _summed_loss(tag_scores, tags)
            + _summed_loss(arc_scores, heads)
            + _summed_loss(self._relation_scores(dependent, head, heads), relations)
        )

    def _score(self, spellings: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        states = self.reader(spellings)
        tag_scores = self.tag(_drop(states[1], 0.2, self.training)).transpose(0, 1)
        roles = self.roles(_drop(states[2], 0.3, self.training))
        arc_dependent, arc_head, dependent, head = roles.transpose(0, 1).chunk(4, dim=2)
        arc_dependent, arc_head = arc_dependent.relu(), arc_head.relu()
        places = torch.arange(spellings.shape[0])
        distances = places - places[:, None]
        arc_scores = self.arc(arc_dependent) @ arc_head.transpose(1, 2)
        arc_scores = arc_scores + self.arc_distance(_distance_rows(distances))[..., 0]
        arc_scores = torch.where(distances == 0, self.root(arc_dependent), arc_scores)
        return tag_scores, arc_scores, dependent, head

    def _relation_scores(self, dependent: Tensor, head: Tensor, heads: Tensor) -> Tensor:
        sentences, length, width = head.shape
        chosen = head.reshape(-1, width)[heads + length * torch.arange(sentences)[:, None]]
        distance = self.relation_distance(_distance_rows(heads - torch.arange(length)))
        return self.relation((dependent + chosen + distance).relu())


def _distance_rows(distances: Tensor) -> Tensor:
    return distances.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST


def _summed_loss(scores: Tensor, gold: Tensor) -> Tensor:
    return functional.cross_entropy(scores.flatten(0, 1), gold.flatten(), reduction="sum")
