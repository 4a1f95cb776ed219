import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, TEST

import tfidf_cli

LAYERS = [  # each may import those before it
    *("errors", "frozen", "phrases", "notes", "json_form", "files", "runtime", "settings", "artifacts", "data"),
    *("scoring", "features", "models", "selection", "workflows", "report", "interop", "api", "server", "cli"),
]


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"numpy", "pyarrow", "llvmlite", "rich"}),
        (["train", "--help"], {"numpy", "pyarrow", "llvmlite", "rich"}),
        (["predict", "-m", "MODEL", "--text", "oil"], {"pyarrow", "numba", "scipy", "rich", "sklearn", "pydantic"}),
        (["train", TEST, "--stop-words", "english", "-o", os.devnull], {"pandas", "numba", "scipy", "sklearn"}),
    ],
)
def test_commands_import_only_what_they_need(model, arguments, absent):
    arguments = [model if argument == "MODEL" else argument for argument in arguments]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "typer" in imported
    assert not imported & (absent | {"onnx", "onnxruntime", "tokenizers", "huggingface_hub"})


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tfidf_cli"):
            for name in node.names:
                yield f"{node.module}.{name.name}".split(".")[1]


def test_imports_run_downward():
    package = Path(tfidf_cli.__file__).parent
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        if not own.startswith("__"):
            assert set(imported_layers(path)) <= {"__version__", *LAYERS[: LAYERS.index(own) + 1]}, path
