"""What --encoder gains on few labels, and how fast it encodes. Test splits only score finished models."""

import time

import numpy as np

import tfidf_cli
from benchmarks.corpora import WORK, first_rows, rows_of
from benchmarks.suites.default import FEW_ROW_CORPORA
from benchmarks.timing import once, own_python, peer, table, tfidf
from tfidf_cli.settings.blocks import ENGLISH_ENCODER

MODEL, VECTORS = WORK / "encoder.npz", WORK / "vectors.npy"
WAYS = {
    "`tune`": [],
    "Encoder alone": ["--block", "kind: encoder", "--encoder", ENGLISH_ENCODER],
    "`tune --encoder`": ["--encoder", ENGLISH_ENCODER],
}
ENCODED_ROWS = 1000


def three_ways(train, test):
    """The accuracies, and then the encoder's weight and the time for the last way."""
    accuracies = []
    for flags in WAYS.values():
        tuned = once(tfidf("tune", train, *flags, "-o", MODEL, "--json"))
        accuracies.append(once(tfidf("evaluate", test, "-m", MODEL, "--json")).json["accuracy"])
    weight = tuned.json["settings"]["vectorizer"].get("blocks", [{}])[-1].get("weight", 1)
    return accuracies, [f"{weight:g}" if "encoder" in tuned.json["settings"]["vectorizer"] else "dropped", tuned]


def accuracy_rows(corpora):
    def line(name, rows, accuracies, details):
        return [name, rows, *(f"{accuracy:.2%}" for accuracy in accuracies), *details]

    for rows in (300, 1000):
        results = [three_ways(first_rows(corpora.train(name), rows), corpora.test(name)) for name in FEW_ROW_CORPORA]
        yield from (line(name, f"{rows:,}", *result) for name, result in zip(FEW_ROW_CORPORA, results, strict=True))
        yield line("mean", f"{rows:,}", np.mean([accuracies for accuracies, _ in results], axis=0), ["", ""])
    yield line("banking77", "all", *three_ways(corpora.train("banking77"), corpora.test("banking77")))
    for name in ("thai", "ili"):
        yield line(name, "1,000", *three_ways(first_rows(corpora.train(name), 1000), corpora.test(name)))


def encoded(texts, **settings):
    block = {"kind": "encoder", "encoder": ENGLISH_ENCODER, **settings}
    vectorizer = tfidf_cli.fit_vectorizer(texts=texts[:1], blocks=[block])
    started = time.perf_counter()
    vectors = vectorizer.transform(texts)
    return time.perf_counter() - started, vectors.toarray()


def beside_sentence_transformers(corpora, name):
    path = first_rows(corpora.train(name), ENCODED_ROWS)
    texts = [text for text, _ in rows_of(path)]
    theirs = once(peer("with_sentence_transformers", path, VECTORS))
    their_seconds, their_vectors = float(theirs.output.split()[-1]), np.load(VECTORS)
    (seconds, quantised), (_, exact) = encoded(texts), encoded(texts, onnx_file="onnx/model.onnx")
    whole = once(tfidf("transform", path, "--vectorizer", MODEL, "-o", WORK / "features.npz"))
    cosines = [(vectors * their_vectors).sum(axis=1) for vectors in (quantised, exact)]
    speeds = [f"{len(texts) / own:,.0f}" for own in (seconds, their_seconds)]
    agreement = [f"{cosines[0].mean():.3f}, {cosines[0].min():.3f}", f"{cosines[1].min():.6f}"]
    return [name, *speeds, f"{their_seconds / seconds:.1f}x", whole.against(theirs), *agreement]


def run(corpora):
    if own_python("with_sentence_transformers"):
        once(tfidf("fit-vectorizer", corpora.train("demo"), *WAYS["Encoder alone"], "-o", MODEL))
        headings = ["Corpus", "tfidf", "sentence-transformers", "Ratio", "As whole processes", "Cosine: mean, lowest"]
        rows = [beside_sentence_transformers(corpora, name) for name in ("banking77", "ag_news", "imdb")]
        yield table("Texts encoded each second", [*headings, "Lowest, not quantised"], rows)
    headings = ["Corpus", "Rows", *WAYS, "The encoder's weight", "Its time"]
    yield table("Test accuracy with an encoder", headings, list(accuracy_rows(corpora)))
