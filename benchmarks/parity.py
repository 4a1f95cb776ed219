"""python -m benchmarks.parity FOLDER CONFIG...: check that configs give what scikit-learn gives on the same rows."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import tfidf_cli
from tfidf_cli.settings.yaml_file import read_config


def read(path):
    """A `text,label` file, or AG News as first published: class, title and description, with no header."""
    table = pd.read_csv(path, header=None, dtype=str, keep_default_na=False)
    if table.shape[1] == 2:
        return table[0][1:].tolist(), table[1][1:].to_numpy()
    table = table[table[0].str.isdigit()]
    return (table[1] + " " + table[2]).tolist(), table[0].to_numpy()


def objective(weights, intercepts, rows, targets, C):
    weights = weights.astype(np.float64)
    logs = log_softmax(rows @ weights + intercepts, axis=1)
    return (weights**2).sum() / 2 - C * logs[np.arange(len(targets)), targets].sum()


def matrices_agree(ours, theirs):
    return ours.shape == theirs.shape and (abs(ours - theirs) - 1e-5 * abs(theirs)).max() <= 1e-6


def check(folder, path):
    train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
    (texts, labels), (test_texts, test_labels) = read(train), read(test)
    config = read_config(path)
    (block,), C = config.blocks, config.classifier.fixed_C
    vectorizer = TfidfVectorizer(ngram_range=block.ngram_range, min_df=block.min_df, max_df=block.max_df)
    rows, test_rows = vectorizer.fit_transform(texts), vectorizer.transform(test_texts)
    theirs = LogisticRegression(C=C, max_iter=1000).fit(rows, labels)
    ours = tfidf_cli.train(train, config=path)
    predicted = np.array(tfidf_cli.predict(test, model=ours))

    targets = np.searchsorted(theirs.classes_, labels)
    ratio = objective(ours.scorer.weights, ours.scorer.intercepts, rows, targets, C)
    ratio /= objective(theirs.coef_.T, theirs.intercept_, rows, targets, C)
    agreement = (predicted == theirs.predict(test_rows)).mean()
    our_rows = [tfidf_cli.transform(file, vectorizer=ours.vectorizer).matrix for file in (train, test)]
    same_terms = ours.vectorizer.terms().tolist() == vectorizer.get_feature_names_out().tolist()
    checks = {
        f"same vocabulary ({rows.shape[1]:,} terms)": same_terms,
        "matrices within rtol 1e-5 and atol 1e-6": all(map(matrices_agree, our_rows, (rows, test_rows), strict=True)),
        f"objective at most 1.0001 times scikit-learn's ({ratio:.6f})": ratio <= 1.0001,
        f"at least 99.5% of test predictions equal ({agreement:.2%})": agreement >= 0.995,
    }
    our_train = tfidf_cli.evaluate(train, model=ours)["accuracy"]
    print(f"{config.name}, {len(texts):,} training rows. Train and test accuracy:")
    print(f"  tfidf         {our_train:.4f}  {(predicted == test_labels).mean():.4f}")
    print(f"  scikit-learn  {theirs.score(rows, labels):.4f}  {theirs.score(test_rows, test_labels):.4f}")
    for claim, holds in checks.items():
        print(f"  {'ok' if holds else 'FAILED'}: {claim}")
    return all(checks.values())


if __name__ == "__main__":
    passed = [check(sys.argv[1], path) for path in sys.argv[2:]]
    sys.exit(not all(passed))
