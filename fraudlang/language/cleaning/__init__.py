"""Turn an HTML or plain description into the text that a reader sees.

`markup` finds the tags, `cascade` gives each element its declarations, `visibility` judges them,
`pieces` walks the page, and `readings` joins what may be seen.
"""

import html
import re

from fraudlang.io.reading.cells import join_surrogate_entities, replace_surrogates
from fraudlang.io.reading.mail.headers import is_mail
from fraudlang.language.cleaning.characters import decode_entities, in_each_order, tidy
from fraudlang.language.cleaning.markup import as_markups, without_comments
from fraudlang.language.cleaning.readings import Readings, readings_of

_ESCAPED_DOCUMENT = re.compile(r"\s*&lt;(?:p|div|html|ul|h[1-6])(?:&gt;| \w+=)")


def clean(description: str) -> str:
    """Give the text most likely seen, with a blank line between blocks and each link's target."""
    return read(description)[0][0]


def read(description: str) -> Readings:
    """List each text that a reader may see, the likeliest first, and what is hidden from all."""
    text = replace_surrogates(description)
    if not is_mail(text):
        return _read_page(text)
    from fraudlang.io.reading.mail.pasted import read_pasted_mail

    shown, other_prose = read_pasted_mail(text)
    readings, hidden = _read_page(shown)
    if other_prose:
        readings = [*readings, f"{readings[0]}\n\n{_read_page(other_prose)[0][0]}".strip()]
    return readings, hidden


def _read_page(text: str) -> Readings:
    text = join_surrogate_entities(text)
    if "<" not in text and _ESCAPED_DOCUMENT.match(text):
        text = html.unescape(text)
    if "<" in text:
        text = without_comments(text)
        if markups := as_markups(text):
            return readings_of(markups)
    return in_each_order(tidy(decode_entities(text))), ""
