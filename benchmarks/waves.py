"""How often 20 variants of an unseen scam, among 1,000 ordinary records, are a top-three wave.

python -m benchmarks.waves DATA [--kinds tuning|report] [--seeds N]
python -m benchmarks.waves DATA --speed STORED_EVENTS
"""

import argparse
import random
import re
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

import fraudlang
from benchmarks.measuring import print_table, read_rows, seconds_and_megabytes
from fraudlang import Workspace
from fraudlang.language.cleaning import clean
from fraudlang.linking.waves import find_waves

VARIANTS, ORDINARY = 20, 1000
# The number of earlier records, and the share of other scams among them and the ordinary ones.
CONDITIONS = ((1000, 0.0), (1000, 0.03), (100, 0.03), (0, 0.03))
# Model-chosen keywords. The design was chosen on the tuning kinds alone.
KINDS = {
    "tuning": {
        ("sms", "prize"): r"prize",
        ("sms", "phone upgrade"): r"camera|camcorder|line ?rental|double (mins|txt)",
        ("sms", "sex chat"): r"\bsex|xxx|horny|porn|naked|filthy|dirty",
        ("sms", "weekly draw"): r"(wkly|weekly|week).*(draw|comp|quiz)|entry",
        ("phishing", "full mailbox"): r"quota|storage limit",
        ("phishing", "PayPal"): r"paypal",
        ("phishing", "parcel"): r"\bdhl\b|fedex|parcel",
        ("phishing", "Amex"): r"american express",
    },
    "report": {
        ("sms", "ringtones"): r"ringtone|\btones?\b|\bpolys?\b",
        ("sms", "dating"): r"dating|admirer|fancies|singles|flirt",
        ("sms", "holiday"): r"holiday|flights|cruise",
        ("sms", "vouchers"): r"voucher|discount|gift",
        ("sms", "award"): r"award",
        ("phishing", "USAA"): r"usaa",
        ("phishing", "password expiry"): r"password.{0,30}expir",
        ("phishing", "held mail"): r"undeliver|(mails|messages).{0,40}(on hold|pending)",
        (
            "phishing",
            "shared file",
        ): r"dropbox|docusign|onedrive|google d(oc|rive)|shared|wetransfer|adobe",
        ("phishing", "Apple"): r"\bapple\b|itunes|icloud",
        ("phishing", "other banks"): r"\bchase\b|wells ?fargo|bank of america",
        ("phishing", "closure"): r"de-?activat|shut ?down",
    },
}
# For each corpus of scams, the corpora whose legitimate texts they are hidden in.
HOSTS = {"sms": ("sms", "phones"), "phishing": ("letters",)}
# Fills the store with earlier days, far faster than scoring them would.
_OLDER_COPIES = """
    insert into event_versions (event_key, subject, source, event_id, description, fields,
        text_hash, parser, last_run, moment, cleaned, branch, has_own_id, is_first)
    select gen_random_uuid(), gen_random_uuid(), source, day || '-' || event_id,
        description, fields, text_hash, parser, last_run, moment - day * 86400, cleaned, '',
        true, true
    from (select * from event_versions where source = 'site' order by moment limit 10000) e,
        generate_series(1, {copies}) day;
    analyze event_versions
"""


@cache
def texts_of(data: Path, corpus: str, label: str) -> list[str]:
    rows = read_rows(next((data / "text").glob(f"{corpus}.csv*")))
    return [clean(row["text"]) for row in rows if row["label"] == label]


def trial(
    data: Path, corpus: str, pattern: str, seed: int, background: int, other_scams: float
) -> tuple[list[str], list[str]]:
    """Draw the recent texts, which begin with the variants, and the earlier ones."""
    chance, scams = random.Random(f"{pattern}{seed}"), texts_of(data, corpus, "1")
    of_kind = [text for text in scams if re.search(pattern, text, re.IGNORECASE)]
    # No two variants are the same but for numbers, case and punctuation.
    wordings = {re.sub("[^a-z]", "", text.lower()): text for text in of_kind}
    variants = chance.sample([*wordings.values()], VARIANTS)
    others = sorted(set(scams) - set(of_kind))
    ordinary = [text for host in HOSTS[corpus] for text in texts_of(data, host, "0")]
    if corpus == "phishing":  # too few mails for two periods
        ordinary += texts_of(data, "spam-mail", "0")[:1000]
    count = round(2 * ORDINARY * other_scams)
    stream = chance.sample(others, count) + chance.sample(ordinary, 2 * ORDINARY - count)
    chance.shuffle(stream)
    return variants + stream[:ORDINARY], stream[ORDINARY : ORDINARY + background]


def variants_found(recent: list[str], earlier: list[str]) -> int:
    """Count the most variants in a top-three wave of which they are at least half."""
    waves = [wave.members for wave in islice(find_waves(recent, earlier), 3)]
    found = [(int((wave < VARIANTS).sum()), len(wave)) for wave in waves]
    return max((variants for variants, size in found if 2 * variants >= size), default=0)


def accuracy(data: Path, kinds: str, seeds: int) -> None:
    found = np.array(
        [
            [
                [variants_found(*trial(data, corpus, pattern, seed, *own)) for seed in range(seeds)]
                for own in CONDITIONS
            ]
            for (corpus, _), pattern in KINDS[kinds].items()
        ]
    )
    hits = found >= VARIANTS / 2
    rows = [
        [": ".join(kind), *own.sum(axis=1)] for kind, own in zip(KINDS[kinds], hits, strict=True)
    ]
    for name, met in (("10 or more variants", hits), ("5 or more", found >= VARIANTS / 4)):
        rows.append([f"all, {name}", *(f"{share:.0%}" for share in met.mean(axis=(0, 2)))])
    names = [f"{earlier:,} earlier, {share:.0%} other scams" for earlier, share in CONDITIONS]
    print_table([f"hits of {seeds}", *names], rows)


def speed(data: Path, stored: int) -> None:
    """Time both commands on a day of 10,000 events, each made of two messages, and a scam."""
    chance, messages = random.Random(0), texts_of(data, "sms", "0")
    texts = trial(data, "sms", "prize", 0, 0, 0)[0][:VARIANTS]
    texts += [" ".join(chance.sample(messages, 2)) for _ in range(20_000 - VARIANTS)]
    now = datetime.now(UTC)
    records = [
        {"id": n, "text": text, "time": (now - n * timedelta(days=1) / 10_000).isoformat()}
        for n, text in enumerate(texts)
    ]
    with tempfile.TemporaryDirectory() as folder, Workspace(home=Path(folder, "home")) as workspace:
        past = Path(fraudlang.__file__).with_name("demo") / "past_listings.jsonl"
        model = workspace.train(past, Path(folder, "model"))
        workspace.score(records, model, source="site", time="time")
        workspace.sql(_OLDER_COPIES.format(copies=stored // 10_000 - 2), write=True)
        scam = [row["wave"] for row in workspace.waves() if int(row["example_id"]) < VARIANTS]
        print("The scam is in waves", scam)
        rows = []
        for command in (["waves"], ["similar", "--id", "0"]):
            figures = seconds_and_megabytes(
                Path(folder, "home"), sys.executable, "-m", "fraudlang", *command
            )
            rows.append([command[0], *(f"{figure:.0f}" for figure in figures)])
    print_table([f"{stored:,} stored", "seconds", "MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--kinds", choices=KINDS, default="report")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--speed", type=int, metavar="STORED_EVENTS")
    given = parser.parse_args()
    if given.speed:
        speed(given.data, given.speed)
    else:
        accuracy(given.data, given.kinds, given.seeds)


if __name__ == "__main__":
    main()
