"""The workspace's methods as functions, each of which opens the default workspace for one call."""

from collections.abc import Callable
from functools import wraps
from types import MethodType
from typing import Any

from fraudlang.workspace import Workspace


def shortcut(name: str, kind: str | None = None) -> Callable[..., Any]:
    """Turn the method `name` into a function. With `kind`, it takes only models of that kind.

    The functions call their first argument `file`, as the commands do.
    """

    def call(*arguments: Any, demo: bool = False, **options: Any) -> Any:
        if "file" in options and name in ("train", "score", "label", "link", "parse"):
            arguments = (options.pop("file"), *arguments)
        with Workspace(demo=demo) as workspace:
            if kind and name == "train":
                options.setdefault("kind", kind)
            elif kind:
                model = options["model"] if "model" in options else arguments[1]
                workspace.load_model(model).require_kind(kind)
            return getattr(workspace, name)(*arguments, **options)

    return wraps(MethodType(getattr(Workspace, name), Workspace))(call)


train, score = shortcut("train", "text"), shortcut("score", "text")
label, link, parse, report = map(shortcut, ("label", "link", "parse", "report"))
sql, export_sql, explain_stored = map(shortcut, ("sql", "export_sql", "explain_stored"))
set_threshold, versions, rollback = map(shortcut, ("set_threshold", "versions", "rollback"))
accounts, case, suggest, people = map(shortcut, ("accounts", "case", "suggest", "people"))
forget, back_up, restore = map(shortcut, ("forget", "back_up", "restore"))
