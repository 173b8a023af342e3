"""Build one HTML page with its style, script and data inside, whether exported or live."""

import json
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from string import Template

from fraudlang.web.items import Json

_ASSETS = Path(__file__).with_name("assets")
# These go first. The others follow by name, and so may not use each other until the page starts.
_FIRST = ("frame.css", "elements.js", "figures.js", "requests.js", "router.js")


def render(data: Json, *, live: bool = False) -> str:
    """Build the page. An export holds all that it shows; the live page asks the service for it."""
    folders = (".", "live") if live else (".",)
    script = f"{_joined(folders, 'js')}\nstart();"
    return _filled("page.html", _joined(folders, "css"), script, data | {"live": live})


def render_sign_in(problem: str = "") -> str:
    script = "\n".join(map(_read, ("elements.js", "requests.js", "sign-in/form.js")))
    style = _read("frame.css") + _read("sign-in/form.css")
    return _filled("sign-in/page.html", style, script, {"live": True, "problem": problem})


def _filled(template: str, style: str, script: str, data: Json) -> str:
    """Fill a template, under a security policy that lets only its own script and style run."""
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    ) + "; connect-src 'self'" * data["live"]
    written = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Template(_read(template)).substitute(
        policy=policy, style=style, script=script, data=written.replace("<", "\\u003c")
    )


@cache
def _joined(folders: tuple[str, ...], suffix: str) -> str:
    found = (
        file.relative_to(_ASSETS).as_posix()
        for folder in folders
        for file in sorted((_ASSETS / folder).glob(f"*.{suffix}"))
    )
    names = [*(name for name in _FIRST if name.endswith(suffix)), *found]
    return "\n".join(map(_read, dict.fromkeys(names)))


def _read(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _hash(code: str) -> str:
    return f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"
