"""What a second core gives, beside what it gives two runs that share nothing."""

import shlex

from benchmarks.corpora import WORK
from benchmarks.suites.scale import FLAGS
from benchmarks.timing import in_turns, once, table, tfidf


def at_once(commands):
    return ["/bin/sh", "-c", "{} & {} && wait $!".format(*(shlex.join(map(str, each)) for each in commands))]


def run(corpora):
    data, vectorizer, rows = corpora.train(1_000_000), WORK / "vectorizer.npz", []
    once(tfidf("fit-vectorizer", data, *FLAGS, "-o", vectorizer))
    for stage in (["fit-vectorizer", data, *FLAGS], ["transform", data, "--vectorizer", vectorizer]):
        alone, shared, twin = (tfidf(*stage, "-j", jobs, "-o", WORK / f"{n}.npz") for n, jobs in enumerate((1, 2, 1)))
        one, two, pair = in_turns([alone, shared, at_once([alone, twin])], runs=7)
        rows.append([f"`{stage[0]}`", one, two, two.against(one), f"{2 * one.seconds / pair.seconds:.1f}x"])
    headings = ["Command", "`--jobs 1`", "`--jobs 2`", "Ratio", "Throughput of two separate runs"]
    yield table("Cores, on 1 million documents", headings, rows)
