"""Seeded pages that hide and show words in many ways, and what Chromium paints of them."""

import io
import random

import numpy as np
from PIL import Image

WORDS = ("WOMAN", "BLACK", "HUGER", "FIXED")
_WIDTH, _HEIGHT = 800, 260
_TAGS = ["div", "div", "span", "span", "b", "font", "a href=#", "table", "section", "small"]
_DECLARATIONS = """display:none|display:none|display:block|display:inline|display:nonex
|display:contents
|DISPLAY:/**/NONE|d\\69splay:none|display:none block|visibility:hidden|visibility:visible
|visibility:collapse|visibility:inherit|visibility:initial|opacity:0|opacity:1|opacity:0%|opacity:.7
|opacity:0px|font-size:0|font-size:0px|font-size:14px|font-size:1.1em|font-size:100%|font-size:1rem
|font-size:-1px|font-size:medium|font:0/0 a|font:12px serif|font:0|color:#fff|color:white|color:#000
|color:transparent|color:rgba(0,0,0,0)|color:hsl(0 0% 100%)|color:red|color:#fefefe|color:inherit
|color:nothing|background:#000|background:white|background-color:red|background:currentcolor
|background:none|max-height:0;overflow:hidden|height:0|overflow:hidden|width:0;overflow:hidden
|max-height:none|position:absolute;left:-9999px|left:-9999px|text-indent:-9999px|margin-left:-5000px
|position:absolute;clip:rect(0,0,0,0)|transform:scale(0)|clip-path:inset(100%)|filter:opacity(0)
|text-shadow:0 0 1px #00f|-webkit-text-fill-color:#00f|font-size:calc(0px)|display:var(--x,block)
|all:initial|/*display:none*/|content:';display:none'|mso-hide:all""".replace("\n", "").split("|")
_ATTRIBUTES = ["hidden", "bgcolor=black", "color=ffffff", "color=#000", "size=2", *[""] * 8]
_SELECTORS = """.a|.b|.c|.A|#x|div|span|td|.a .b|.a>.c|div.b|.a+.b|.b~*|.a,.c|[class=b]|.a:hover
|.b:first-child|span:not(.a)|.a,:bogus|body .c""".replace("\n", "").split("|")
_AROUND = [*["{}"] * 6, "<!-- {} -->", "/* {} */", "@media print{{{}}}", "@media screen{{{}}}"]
_AROUND += ["@media (max-width:600px){{{}}}", "@media screen and (min-width:601px){{{}}}"]
_AROUND += ["@supports (color:red){{{}}}", "@layer one{{{}}}"]

_WRITE = """(pages) => pages.forEach((page, n) => {
    frames[n].document.open(); frames[n].document.write(page); frames[n].document.close() })"""
_REVERSE = """(word) => { for (let n = 0; n < frames.length; n++) {
    const walk = frames[n].document.createTreeWalker(frames[n].document, NodeFilter.SHOW_TEXT)
    while (walk.nextNode()) if (walk.currentNode.data.includes(word))
        walk.currentNode.data = walk.currentNode.data.replace(word, [...word].reverse().join(""))
}}"""


def styled_page(seed):
    rng = random.Random(seed)

    def block():
        chosen = rng.sample(_DECLARATIONS, rng.choice([1, 1, 2]))
        return ";".join(own + " !important" * (rng.random() < 0.15) for own in chosen)

    def element(inside):
        tag = rng.choice(_TAGS)
        attributes = f"class={rng.choice('abcd')} {rng.choice(_ATTRIBUTES)}"
        attributes += " id=x" * (rng.random() < 0.1) + f' style="{block()}"' * (rng.random() < 0.5)
        inside = f"<tr><td>{inside}</td></tr>" if tag == "table" else inside
        return f"<{tag} {attributes}>{inside}</{tag.split()[0]}>"

    rules = (f"{rng.choice(_SELECTORS)}{{{block()}}}" for _ in range(rng.randrange(4)))
    sheet = " ".join(rng.choice(_AROUND).format(rule) for rule in rules)
    halves = (element(f"{one} {element(element(other))}") for one, other in (WORDS[:2], WORDS[2:]))
    doctype = rng.choice(["", "<!DOCTYPE html>"])
    return f"{doctype}<style>{sheet}</style><p>Hello</p>{' '.join(halves)}"


def painted_words(browser, pages):
    """For each page, the words whose pixels change when they are spelt backwards."""
    tab = browser.new_page(viewport={"width": _WIDTH, "height": _HEIGHT * len(pages)})
    frame = f"<iframe style='display:block;border:0' width={_WIDTH} height={_HEIGHT}></iframe>"
    tab.set_content(f"<!doctype html><body style=margin:0>{frame * len(pages)}")
    # With letters of one width, reversing a word moves no other.
    tab.evaluate(
        _WRITE,
        [f"{page}<style>*{{font-family:monospace,monospace!important}}</style>" for page in pages],
    )

    def pixels():
        image = Image.open(io.BytesIO(tab.screenshot(caret="initial"))).convert("RGB")
        return np.asarray(image, np.int16).reshape(len(pages), -1)

    found, before = [set() for _ in pages], pixels()
    for word in WORDS:
        tab.evaluate(_REVERSE, word)
        after = pixels()
        for row in np.flatnonzero(abs(after - before).max(axis=1) > 16):
            found[row].add(word)
        before = after
    tab.close()
    return found
