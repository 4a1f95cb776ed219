import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COMMAND, TEST

import tfidf_cli


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"numpy", "pyarrow", "llvmlite", "rich"}),
        (["train", "--help"], {"numpy", "pyarrow", "llvmlite", "rich"}),
        (["predict", "--model", "MODEL", "--text", "oil"], {"pyarrow", "numba", "scipy", "rich", "sklearn"}),
        (["train", TEST, "--stop-words", "english", "-o", os.devnull], {"pandas", "numba", "scipy", "sklearn"}),
    ],
)
def test_commands_import_only_what_they_need(model, arguments, absent):
    arguments = [model if each == "MODEL" else each for each in arguments]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "click" in imported
    assert not imported & absent


def test_imports_run_downward():
    layers = ["errors", "notes", "files", "settings", "native", "kernels", "arrays", "artifacts", "parallel", "corpus"]
    layers += ["features", "scoring", "models", "workflows", "tuning", "api", "report", "interop", "cli"]
    package = Path(tfidf_cli.__file__).parent
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        used = {name for name in layers if f"from tfidf_cli.{name}" in path.read_text()}
        used -= {"kernels"} if own == "native" else set()  # the compiler is told which kernels there are
        assert own.startswith("__") or used <= set(layers[: layers.index(own) + 1]), path
