"""Write parses as CoNLL-U."""

from collections.abc import Iterator
from itertools import groupby

from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.scheme import RELATIONS, TAGS


def to_conllu(parse: Parse, event_id: str, number: int) -> str:
    """One document. `number` keeps sentence ids distinct where event ids are not."""
    return "".join(f"{line}\n" for line in _lines(parse, event_id, number))


def _lines(parse: Parse, event_id: str, number: int) -> Iterator[str]:
    starts, ends, heads = parse.starts.tolist(), parse.ends.tolist(), parse.heads.tolist()
    tags, relations = parse.tags.tolist(), parse.relations.tolist()
    for position, sentence in enumerate(parse.sentences(), 1):
        if position == 1:
            yield f"# newdoc id = {'_'.join(event_id.split())}"
        text, rows = "", []
        # Words that share their characters, as French `du` is `de le`, form one multiword token.
        for (start, end), group in groupby(sentence, key=lambda word: (starts[word], ends[word])):
            words = list(group)
            ids = [word - sentence.start + 1 for word in words]
            form = " ".join(parse.text[start:end].split())
            glued = words[-1] + 1 < len(starts) and not any(
                map(str.isspace, parse.text[end : starts[words[-1] + 1]])
            )
            text += form if glued else f"{form} "
            notes = "SpaceAfter=No|" * glued + f"start_char={start}|end_char={end}"
            if len(words) > 1:
                rows.append("\t".join([f"{ids[0]}-{ids[-1]}", form, *"_______", notes]))
                notes = "_"
            elif (read_as := parse.words[words[0]]) != form and "|" not in read_as:
                notes = f"CorrectForm={read_as}|{notes}"
            for word, word_id in zip(words, ids, strict=True):
                head = heads[word] - sentence.start + 1 if heads[word] >= 0 else 0
                rows.append(
                    f"{word_id}\t{parse.words[word] if len(words) > 1 else form}\t_"
                    f"\t{TAGS[tags[word]]}\t_\t_\t{head}\t{RELATIONS[relations[word]]}\t_\t{notes}"
                )
        yield f"# sent_id = {number}-{position}"
        yield f"# text = {text.rstrip()}"
        yield from rows
        yield ""
