"""Report on a model and its stored scores: in an HTML file, or for the live site."""

from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.io.writing.atomic import explain_write_failures, is_stream, replace_when_done
from fraudlang.jobs.thresholds import LATEST
from fraudlang.models.model import Model
from fraudlang.progress import log
from fraudlang.store.connection import Store
from fraudlang.store.ranking import Ranking
from fraudlang.store.sources import check_source
from fraudlang.web.comparison import read_comparison
from fraudlang.web.contents import contents, overview
from fraudlang.web.items import Json
from fraudlang.web.page import render

_MOST_SHOWN = 5000
_RISKIEST = 200  # scores whose evidence a live page reads


def live_overview(store: Store, model: Model, *, demo: bool) -> Json:
    """Give what the site's Model and Drift pages show, from the latest scores."""
    with store.begin() as connection:
        connection.exec_driver_sql("set transaction isolation level repeatable read")
        ranking = Ranking(connection, model, None, LATEST)
        return overview(model, ranking, ranking.highest(_RISKIEST, judged=False), demo=demo)


def report(
    store: Store,
    model: Model,
    folder: str,
    output: str | Path,
    *,
    source: str | None = None,
    top: int = 500,
    compare: str | Path | None = None,
) -> Path:
    """Write one self-contained page to `output`, and return its path."""
    path = Path(output).expanduser()
    # This also keeps a typo from replacing the user's data with a page.
    if path.suffix.lower() not in (".html", ".htm") and not is_stream(path):
        raise FraudlangError(f"--output takes a name that ends in .html, not {str(output)!r}.")
    if not 1 <= top <= _MOST_SHOWN:
        raise FraudlangError(
            f"--top takes 1 to {_MOST_SHOWN:,}, not {top}. For more, use `fraudlang sql`."
        )
    comparison = None if compare is None else read_comparison(compare, model.kind)
    with replace_when_done(path, private=True) as draft:
        with store.begin() as connection:
            # One snapshot, so that the figures agree while another command is scoring.
            connection.exec_driver_sql("set transaction isolation level repeatable read")
            ranking = Ranking(connection, model, source)
            if source is not None:
                check_source(connection, source)
            shown = contents(model, folder, ranking, top, demo=store.demo)
        with explain_write_failures(path):
            page = render(shown | {"comparison": comparison})
            draft.write_bytes(page.encode(errors="backslashreplace"))
    for notice in shown["notices"]:
        for line in (notice["text"], *(f"  {command}" for command in notice["commands"])):
            log.warning("%s", line)
    total = shown["counts"]["scored"] + shown["counts"]["flagged_unscored"]
    log.info(
        "%s",
        f"Wrote {output}, with {len(shown['items']):,} of {total:,} scores. "
        "It holds your data: share it as you would that.",
    )
    return path
