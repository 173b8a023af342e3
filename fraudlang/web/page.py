"""One HTML file with its style, its script and its data inside."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from fraudlang.web.items import Json

_STYLES = ("frame.css", "queue.css", "model.css")
# In this order they make one script.
_SCRIPTS = (
    *("elements.js", "figures.js", "marks.js", "arcs.js"),
    *("decision.js", "evidence.js", "links.js", "queue.js"),
    *("charts.js", "thresholds.js", "model.js", "drift.js", "compare.js", "start.js"),
)


def render(contents: Json) -> str:
    """Users' text is only ever data, and the browser may run and load nothing but our own code."""
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    data = json.dumps(contents, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Template(_joined(("page.html",))).substitute(
        policy=policy, style=style, script=script, data=data.replace("<", "\\u003c")
    )


def _joined(names: tuple[str, ...]) -> str:
    folder = files("fraudlang.web") / "assets"
    return "\n".join((folder / name).read_text("utf-8") for name in names)


def _hash(code: str) -> str:
    return f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"
