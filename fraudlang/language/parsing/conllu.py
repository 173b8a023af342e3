"""Write parses as CoNLL-U."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby, takewhile

from fraudlang.io.writing.terminal import printable
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import RELATIONS, TAGS


def to_conllu(parse: Parse, event_id: str, number: int) -> str:
    """Write one document. `number` keeps sentence ids distinct where event ids are not."""
    name = printable("_".join(event_id.split())) or "_"
    document = "".join(f"{line}\n" for line in (f"# newdoc id = {name}", *_lines(parse, number)))
    # The format allows neither decomposed letters nor the mark of an undecodable one.
    return unicodedata.normalize("NFC", document).replace("\ufffd", "?")


def _lines(parse: Parse, number: int) -> Iterator[str]:
    starts, ends, heads = parse.starts.tolist(), parse.ends.tolist(), parse.heads.tolist()
    tags, relations = parse.tags.tolist(), parse.relations.tolist()
    for position, sentence in enumerate(parse.sentences(), 1):
        text, rows = "", []
        # Words that share their characters, as French `du` is `de le`, form one multiword token.
        for (start, end), group in groupby(sentence, key=lambda word: (starts[word], ends[word])):
            words = list(group)
            ids = [word - sentence.start + 1 for word in words]
            written = " ".join(parse.text[start:end].split())
            is_last = words[-1] + 1 == len(starts)
            gap = parse.text[end : None if is_last else starts[words[-1] + 1]]
            # Such as an emoji's joiner, which the parser passes over.
            invisible = "".join(takewhile(lambda character: not character.isspace(), gap))
            form, end = written + invisible, end + len(invisible)
            glued = not is_last and invisible == gap
            text += form if glued else f"{form} "
            notes = "SpaceAfter=No|" * glued + f"start_char={start}|end_char={end}"
            if len(words) > 1:
                rows.append("\t".join([f"{ids[0]}-{ids[-1]}", form, *"_______", notes]))
                notes = "_"
            elif (read_as := parse.words[words[0]]) != written and "|" not in read_as:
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
