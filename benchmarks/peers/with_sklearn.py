"""The pandas and scikit-learn script for each job: with_sklearn.py JOB ARGUMENT... Each imports only what it uses."""

import json
import sys


def read(path):
    import pandas as pd

    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return table["text"], table["label"]


def new_vectorizer(settings="{}"):
    from sklearn.feature_extraction.text import TfidfVectorizer

    given = json.loads(settings)
    return TfidfVectorizer(**given | {"ngram_range": tuple(given.get("ngram_range", (1, 1)))})


def new_pipeline(settings="{}"):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    return make_pipeline(new_vectorizer(settings), LogisticRegression(max_iter=500))


def load(path):
    import joblib

    return joblib.load(path)


def save(value, path):
    import joblib

    joblib.dump(value, path)


def run(train, test, settings):
    (texts, labels), pipeline = read(train), new_pipeline(settings)
    rows = pipeline[0].fit_transform(texts)
    train_accuracy = pipeline[1].fit(rows, labels).score(rows, labels)
    print(json.dumps({"train_accuracy": train_accuracy, "test_accuracy": pipeline.score(*read(test))}))


def sweep(path):
    """The usual loop, which reads the files once. The config is JSON, and sweeps min_df, tf and C."""
    from itertools import product
    from pathlib import Path

    config, accuracies = json.loads(Path(path).read_text()), []
    training, test = read(config["data"]["train"]), read(config["data"]["test"])
    for min_df, tf, C in product(*config["sweep"].values()):
        pipeline = new_pipeline(json.dumps({"min_df": min_df, "sublinear_tf": tf == "log"}))
        pipeline[1].set_params(C=C)
        accuracies.append(pipeline.fit(*training).score(*test))
    print(json.dumps(accuracies))


def fit_vectorizer(train, output, settings="{}"):
    save(new_vectorizer(settings).fit(read(train)[0]), output)


def transform(data, vectorizer, output):
    from scipy.sparse import save_npz

    save_npz(output, load(vectorizer).transform(read(data)[0]), compressed=False)


def train(data, output, settings="{}"):
    save(new_pipeline(settings).fit(*read(data)), output)


def evaluate(data, model):
    from sklearn.metrics import classification_report

    texts, labels = read(data)
    print(json.dumps(classification_report(labels, load(model).predict(texts), output_dict=True, zero_division=0)))


def predict(data, model):
    with open(data, encoding="utf-8") as file:
        texts = read(data)[0] if data.endswith(".csv") else file.readlines()
    print("\n".join(load(model).predict(texts)))


def predict_text(text, model):
    print(load(model).predict([text])[0])


def expert(data):
    """Word 1-2-grams beside character 2-5-grams, and a linear SVM. Only the fit is timed."""
    import time

    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    rows, started = read(data), time.perf_counter()
    make_pipeline(make_union(words, characters), LinearSVC(C=0.25)).fit(*rows)
    print(time.perf_counter() - started)


def one_vs_rest(data, output):
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.svm import LinearSVC

    with open(data, encoding="utf-8") as file:
        lines = [line.split() for line in file]
    labels = MultiLabelBinarizer().fit_transform(
        [word for word in line if word.startswith("__label__")] for line in lines
    )
    texts = [" ".join(word for word in line if not word.startswith("__label__")) for line in lines]
    save(make_pipeline(new_vectorizer(), OneVsRestClassifier(LinearSVC())).fit(texts, labels), output)


def rank_labels(data):
    """Row numbers, most suspect first, by cleanlab from five folds of the default pipeline."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.model_selection import cross_val_predict

    (texts, labels), pipeline = read(data), new_pipeline()
    codes = labels.factorize(sort=True)[0]
    probabilities = cross_val_predict(
        pipeline[1], pipeline[0].fit_transform(texts), codes, cv=5, method="predict_proba"
    )
    print(json.dumps((get_label_quality_scores(codes, probabilities).argsort() + 1).tolist()))


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
