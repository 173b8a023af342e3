"""What the card of a text model says of it."""

from collections.abc import Mapping
from typing import Any

from fraudlang.evaluation.metrics import Figures
from fraudlang.models.card import Description


def describe(
    settings: Mapping[str, Any], training: Mapping[str, Any], figures: Figures | None
) -> Description:
    columns, tuned = settings["columns"], training.get("fine_tuned")
    sample = training.get("sample")
    kin = f"{training['near_duplicates']:,} near-duplicates and any shared boilerplate"
    if group := columns["group"]:
        kin = f"each {group!r}, {kin}"
    how_tested = (
        f"Not tested, and not calibrated: with {kin} kept together, there are too few frauds or "
        "legitimate events to hold any out."
    )
    if training.get("cold_start"):
        how_tested = (
            f"Cold start: some of the {training['unlabelled']:,} unlabelled events stood in for "
            "legitimate ones. The scores rank events and are no probabilities, and precision and "
            "recall are not known yet. Judge what `fraudlang suggest` lists, and run `train "
            "--from-store`. To have it tested, judge some hundreds from `suggest --random`."
        )
    if figures:
        folds = "three folds" if tuned or sample else "five folds"
        when = "later periods" if training["split"] == "time" else folds
        how_tested = (
            f"Tested on {figures['rows']:,} held-out events ({figures['frauds']:,} frauds) in "
            f"{when}, with {kin} kept on one side of each split."
        )
    if sample:
        how_tested = (
            f"Fitted to a sample of {sample['events']:,} events ({sample['frauds']:,} frauds), "
            "each weighted by how many it stands for. `--sample N` sets its size. "
        ) + how_tested
    facts = {
        "unlabelled events": f"{training['unlabelled']:,}",
        "unrelated groups of events": f"{training['groups']:,}",
        "languages": ", ".join(training.get("languages", ())),
        "method": settings["method"],
        "text columns": ", ".join(map(repr, columns["text"])),
        "feature columns": ", ".join(map(repr, columns["features"])),
        "split by time": training["split"] == "time" and repr(columns["time"]),
        "parser": training["parser"],
        "encoder": settings["encoder"] and settings["encoder"]["name"],
        "fine-tuned encoder": tuned and tuned["name"],
        "Word2Vec vectors": "word2vec" in training["parts"] and training["vectors"],
        "left out": ", ".join(training["without"]),
        "weights of the parts": ", ".join(f"{k} {v:.2f}" for k, v in training["parts"].items()),
    }
    return Description(training["fraudulent"], training["legitimate"], how_tested, facts)
