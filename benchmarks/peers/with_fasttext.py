"""with_fasttext.py train DATA MODEL SETTINGS, or predict LINES MODEL."""

import json
import sys

import fasttext

job, data, model, *settings = sys.argv[1:]
if job == "train":
    # On 2 threads, version 0.9.3 often stops with "Encountered NaN".
    fasttext.train_supervised(data, thread=12, verbose=0, **json.loads(settings[0])).save_model(model)
else:
    with open(data, encoding="utf-8") as file:
        labels, _ = fasttext.load_model(model).predict(file.read().split("\n")[:-1])
    print("\n".join(label.removeprefix("__label__") for label, *_ in labels))
