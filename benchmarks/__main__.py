"""python -m benchmarks CORPORA [SUITE...]: print each suite's tables, and save them in build/bench."""

import compileall
import importlib
import sys

import tfidf_cli
from benchmarks.corpora import WORK, Corpora
from benchmarks.timing import measure, tfidf

SUITES = (
    "headline",
    "reading",
    "commands",
    "features",
    "peers",
    "accuracy",
    "default",
    "promises",
    "classes",
    "encoder",
    "labelling",
    "serving",
    "large",
    "scale",
    "cores",
    "cluster",
)
ON_REQUEST = ("regression",)


def main(folder, *suites):
    if unknown := set(suites) - {*SUITES, *ON_REQUEST}:
        sys.exit(f"There is no suite {', '.join(unknown)}. Choose from {', '.join(SUITES + ON_REQUEST)}.")
    corpora = Corpora(folder)
    compileall.compile_dir(tfidf_cli.__path__[0], quiet=1)
    measure(tfidf("train", corpora.train("demo"), "-o", WORK / "model.npz"), runs=1)  # compiles the kernels
    for name in suites or SUITES:
        with open(WORK / f"{name}.md", "w") as file:
            for table in importlib.import_module(f"benchmarks.suites.{name}").run(corpora):
                for stream in (sys.stdout, file):
                    print(table, file=stream, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
