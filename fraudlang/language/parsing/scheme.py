"""The Universal Dependencies labels that every parser's output is coded in.

Stored parses and saved models hold positions in these tuples: a change needs a migration of both.
"""

TAGS = (
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN",
    "PUNCT", "SCONJ", "SYM", "VERB", "X",
)  # fmt: skip

RELATIONS = (
    "root", "acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf",
    "compound", "conj", "cop", "csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed",
    "flat", "goeswith", "iobj", "list", "mark", "nmod", "nsubj", "nummod", "obj", "obl", "orphan",
    "parataxis", "punct", "reparandum", "vocative", "xcomp",
    "acl:relcl", "advcl:relcl", "aux:pass", "cc:preconj", "compound:prt", "csubj:outer",
    "csubj:pass", "det:predet", "nmod:poss", "nmod:unmarked", "nsubj:outer", "nsubj:pass",
    "obl:agent", "obl:unmarked",
)  # fmt: skip

ROOT = RELATIONS.index("root")

_TAG_CODES = {tag: code for code, tag in enumerate(TAGS)}
_RELATION_CODES = {relation: code for code, relation in enumerate(RELATIONS)}


def tag_code(tag: str | None) -> int:
    """Code a universal POS tag; anything else is `X`."""
    return _TAG_CODES.get(tag or "", _TAG_CODES["X"])


def relation_code(relation: str | None) -> int:
    """Code a relation. A subtype that the scheme lacks counts as its universal relation."""
    relation = relation or ""
    universal = _RELATION_CODES.get(relation.partition(":")[0], _RELATION_CODES["dep"])
    return _RELATION_CODES.get(relation, universal)
