"""Rounds and traffic of training on a cluster. The workers share this machine, so times would say nothing."""

import distributed

from benchmarks.corpora import WORK
from benchmarks.suites.headline import MODEL
from benchmarks.suites.scale import FLAGS, objective
from benchmarks.timing import once, table, tfidf


def run(corpora):
    data, features = corpora.train("ag_news"), WORK / "train.npz"
    local = once(tfidf("train", data, *FLAGS, "-o", MODEL, "--json")).json
    once(tfidf("transform", data, "--vectorizer", MODEL, "-o", features))
    best, rows = objective(MODEL, features), []
    for shards in (1, 2, 4, 8):
        with distributed.LocalCluster(
            n_workers=shards, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            report = once(
                tfidf("train", features, "-o", MODEL, "--json", "--scheduler", cluster.scheduler_address)
            ).json
        traffic = report["cluster"]["bytes_exchanged"] / 1e6
        rows.append([shards, report["passes"], f"{traffic:,.0f} MB", f"{objective(MODEL, features) / best:.6f}"])
    title = f"ag_news, {local['vocabulary']:,} terms and 4 classes"
    yield table(title, ["Workers, one shard each", "Rounds", "Exchanged", "Objective against a local run"], rows)
