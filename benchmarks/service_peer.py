"""What a team would write instead: FastAPI, a scikit-learn pipeline and an insert per request."""

import json
import os
from typing import Any

import joblib
import pandas as pd
import psycopg2
from fastapi import FastAPI
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def train(rows: pd.DataFrame, label: str) -> Any:
    if "text" in rows:
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        return make_pipeline(words, LogisticRegression(C=10)).fit(rows.text, rows[label])
    numbers = make_column_transformer(("passthrough", make_column_selector(dtype_include="number")))
    pipeline = make_pipeline(numbers, HistGradientBoostingClassifier())
    return pipeline.fit(rows.drop(columns=[label, "id"]), rows[label])


def app() -> FastAPI:
    model, api = joblib.load(os.environ["PEER_MODEL"]), FastAPI()
    database = psycopg2.connect(os.environ["PEER_DATABASE"])
    database.autocommit = True

    # Without a thread for each request, which is the quicker way on few cores.
    @api.post("/v1/score")
    async def score(record: dict[str, Any]) -> dict[str, Any]:
        given = [record["text"]] if "text" in record else pd.DataFrame([record])
        score = float(model.predict_proba(given)[0, 1])
        with database.cursor() as cursor:
            values = record["id"], json.dumps(record), score
            cursor.execute("insert into public.peer_scores values (%s, %s, %s)", values)
        return {"id": record["id"], "score": score}

    return api
