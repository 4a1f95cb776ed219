"""Passes and traffic of training on a cluster. The workers share this machine, so times would say nothing."""

import distributed

from benchmarks.corpora import WORK
from benchmarks.suites.headline import MODEL
from benchmarks.suites.scale import FLAGS, objective
from benchmarks.timing import once, table, tfidf
from tfidf_cli.models.sharding import shard_count

FEATURES = WORK / "train.npz"


def train_on(workers):
    with distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        return once(
            tfidf("train", FEATURES, "-C", 1, "-o", MODEL, "--json", "--scheduler", cluster.scheduler_address)
        ).json


def run(corpora):
    rows = []
    for name in ("ag_news", 1_000_000):
        terms = once(tfidf("train", corpora.train(name), *FLAGS, "-C", 1, "-o", MODEL, "--json")).json["vocabulary"]
        made = once(tfidf("transform", corpora.train(name), "--vectorizer", MODEL, "-o", FEATURES, "--json")).json
        local = objective(MODEL, FEATURES)
        for workers in (1, 2, 4, 8):
            report = train_on(workers)
            traffic, ratio = report["cluster"]["bytes_exchanged"] / 1e6, objective(MODEL, FEATURES) / local
            sizes = [f"{made['rows']:,}", f"{terms:,}", workers, shard_count(made["entries"], workers)]
            rows.append([*sizes, report["passes"], f"{traffic:,.0f} MB", f"{ratio:.5f}"])
    headings = ["Documents", "Terms", "Workers", "Shards", "Passes", "Exchanged", "Objective / local"]
    yield table("Training on a cluster", headings, rows)
