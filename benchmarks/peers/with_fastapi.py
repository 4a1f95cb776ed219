"""with_fastapi.py PIPELINE PORT: a scikit-learn pipeline behind FastAPI, on the same uvicorn as ours."""

import sys

import joblib
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

app, pipeline = FastAPI(), joblib.load(sys.argv[1])


class Query(BaseModel):
    text: str


class Answer(BaseModel):
    predicted: str
    probability: float


@app.post("/predict")
async def predict(query: Query) -> Answer:  # quicker than a plain `def`, which would go to a thread
    (probabilities,) = pipeline.predict_proba([query.text])
    return Answer(predicted=pipeline.classes_[probabilities.argmax()], probability=probabilities.max())


uvicorn.run(app, port=int(sys.argv[2]), access_log=False, log_level="warning")
