"""The usual way, to be timed: pandas and a random forest on all cores.

python -m benchmarks.forest_peer train|score FILE FOREST [--trees N] [--output FILE]
"""

import argparse
import pickle
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

FULL_FOREST = 100


def features(rows: pd.DataFrame) -> pd.DataFrame:
    if "Class" in rows:
        return rows.drop(columns=["Time", "Class"])
    return pd.get_dummies(rows[["type", "amount"]]).assign(hour=rows.step % 24)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("step", choices=["train", "score"])
    options.add_argument("file")
    options.add_argument("forest", type=Path)
    options.add_argument("--trees", type=int, default=FULL_FOREST)
    options.add_argument("--output")
    given = options.parse_args()
    rows = pd.read_csv(given.file, engine="pyarrow")
    if given.step == "train":
        forest = RandomForestClassifier(given.trees, n_jobs=-1, random_state=0)
        forest.fit(features(rows), rows["Class" if "Class" in rows else "isFraud"])
        given.forest.write_bytes(pickle.dumps(forest))
    else:
        forest = pickle.loads(given.forest.read_bytes())  # written by the step above
        # A small forest's trees are repeated, so that scoring does the work of a full one.
        forest.estimators_ = (forest.estimators_ * FULL_FOREST)[:FULL_FOREST]
        forest.n_estimators = FULL_FOREST
        scores = forest.predict_proba(features(rows))[:, 1]
        result = pd.DataFrame({"score": scores, "flagged": scores > 0.5})
        result.to_csv(given.output, index_label="id")
