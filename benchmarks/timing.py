"""Timing whole processes."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
# A child's peak memory starts from its parent's, so a small process stands between this one and each command.
LAUNCHER = """
import os, resource, sys, time
cap, report, *command = sys.argv[1:]
started = time.perf_counter()
if not (child := os.fork()):
    if int(cap):
        resource.setrlimit(resource.RLIMIT_AS, (int(cap), int(cap)))
    os.execv(command[0], command)
_, status, usage = os.wait4(child, 0)
open(report, "w").write(f"{time.perf_counter() - started} {usage.ru_maxrss * 1024 / 1e6}")
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str

    @property
    def json(self):
        return json.loads(self.output)

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"

    def against(self, peer):
        return f"{peer.seconds / self.seconds:.1f}x"


def tfidf(*arguments):
    return [sys.executable, "-m", "tfidf_cli", *arguments]


def peer(script, *arguments):
    return [own_python(script) or sys.executable, PEERS / f"{script}.py", *arguments]


def own_python(script):
    """For a peer that cannot share our environment, as given by a variable such as LIBMULTILABEL_PYTHON."""
    return os.environ.get(f"{script.removeprefix('with_').upper()}_PYTHON")


def python(code):
    return [sys.executable, "-c", code]


def once(command, environment=None, cap=0):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile("w+") as output:
        launch = [sys.executable, "-S", "-c", LAUNCHER, str(cap), report.name, *map(str, command)]
        done = subprocess.run(launch, stdout=output, stderr=subprocess.PIPE, env=variables | (environment or {}))
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr.decode()}")
        output.seek(0)
        return Run(*map(float, report.read().split()), output.read())


def measure(command, environment=None, runs=3, patience=5):
    """The median of up to `runs` runs. No more are started once `patience` seconds are spent."""
    done = [once(command, environment)]
    while len(done) < runs and sum(run.seconds for run in done) < patience:
        done.append(once(command, environment))
    return typical(done)


def in_turns(commands, runs):
    """For commands whose times are close: a slow spell of the machine then falls on all of them."""
    results = [[] for _ in commands]
    for run in range(runs):
        for number in range(len(commands))[:: -1 if run % 2 else 1]:  # neither always follows the other's disk writes
            results[number].append(once(commands[number]))
    return list(map(typical, results))


def typical(runs):
    return Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[0].output)


def scikit_learn(*arguments, fits=False, **options):
    """Where it fits a classifier, the faster of one BLAS thread and the default."""
    settings = [{"OPENBLAS_NUM_THREADS": "1"}, *[{}] * fits]
    return min(
        (measure(peer("with_sklearn", *arguments), each, **options) for each in settings), key=lambda run: run.seconds
    )


def total(runs):
    return Run(sum(run.seconds for run in runs), max(run.megabytes for run in runs), runs[-1].output)


def table(title, headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
