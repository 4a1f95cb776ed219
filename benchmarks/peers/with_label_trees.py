"""Omikuji or napkinXC on scikit-learn's features, at their defaults on two threads.

with_label_trees.py TOOL train FILE FOLDER FEATURES [SEPARATOR]: save a model; FEATURES is "words" or "both"
with_label_trees.py TOOL predict FILE FOLDER: print each row's best label
"""

import csv
import pickle
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union

THREADS = 2


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return zip(*list(csv.reader(file))[1:], strict=True)


def train(tool, path, folder, features, separator=None):
    from sklearn.datasets import dump_svmlight_file
    from sklearn.preprocessing import MultiLabelBinarizer

    texts, labels = read(path)
    shared = {"sublinear_tf": True, "min_df": 2, "dtype": np.float32}
    blocks = [TfidfVectorizer(ngram_range=(1, 2), **shared)]
    blocks += [TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared)] * (features == "both")
    vectorizer, binarizer = make_union(*blocks), MultiLabelBinarizer(sparse_output=True)
    rows = vectorizer.fit_transform(texts).tocsr()
    truth = binarizer.fit_transform([label.split(separator) if separator else [label] for label in labels])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "vectorizer.pickle").write_bytes(pickle.dumps((vectorizer, binarizer.classes_)))
    if tool == "napkinxc":
        from napkinxc.models import PLT

        PLT(str(folder / "model"), threads=THREADS).fit(rows, truth.tolil().rows.tolist())
        return
    import omikuji

    with tempfile.NamedTemporaryFile() as file:  # Omikuji trains only from a file, in which no row may be empty
        has_terms = rows.getnnz(axis=1) > 0
        file.write(f"{has_terms.sum()} {rows.shape[1]} {truth.shape[1]}\n".encode())
        dump_svmlight_file(rows[has_terms], truth[has_terms], file, multilabel=True)
        file.flush()
        omikuji.Model.train_on_data(file.name, n_threads=THREADS).save(str(folder / "model"))


def predict(tool, path, folder):
    texts, _ = read(path)
    vectorizer, classes = pickle.loads((folder / "vectorizer.pickle").read_bytes())
    rows = vectorizer.transform(texts).tocsr()
    if tool == "napkinxc":
        from napkinxc.models import PLT

        best = [labels[0] for labels in PLT(str(folder / "model"), threads=THREADS).predict(rows, top_k=1)]
    else:
        import omikuji

        model = omikuji.Model.load(str(folder / "model"))
        model.densify_weights(0.05, n_threads=THREADS)  # as its manual advises for speed

        def best_label(row):
            own = slice(rows.indptr[row], rows.indptr[row + 1])
            pairs = list(zip(rows.indices[own].tolist(), rows.data[own].tolist(), strict=True))
            return next((label for label, _ in model.predict(pairs, top_k=1)), 0)

        best = list(ThreadPoolExecutor(THREADS).map(best_label, range(rows.shape[0])))
    print("\n".join(classes[best]))


if __name__ == "__main__":
    tool, action, path, folder, *others = sys.argv[1:]
    {"train": train, "predict": predict}[action](tool, path, Path(folder), *others)
