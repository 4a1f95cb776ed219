"""The kernels' object code: read from a cache, or compiled in child processes and then cached."""

import contextlib
import hashlib
import importlib.util
import os
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from tfidf_cli.files import atomic_write
from tfidf_cli.notes import progress
from tfidf_cli.runtime.kernels import COMPILE_GROUPS

RUNTIME_FOLDER = Path(__file__).parent.parent

Groups = Sequence[Sequence[str]]  # of modules in `runtime.kernels`


def load_or_compile(groups: Groups = COMPILE_GROUPS) -> list[bytes]:
    """One object file for each group of kernels. With nowhere to cache them, every run compiles."""
    name = cache_name(groups)
    paths = [folder / name for folder in _cache_folders()]
    for path in paths:
        with contextlib.suppress(Exception):  # a missing or damaged cache is rebuilt, however reading it fails
            return _read(path, len(groups))
    object_files = _compile(groups)
    for path in paths:
        with contextlib.suppress(OSError):
            _write(path, object_files)
            break
    return object_files


def cache_name(groups: Groups = COMPILE_GROUPS) -> str:
    """A file name that changes with the kernels' source, the compilers and the processor."""
    compilers = f"{_numba_version()} {llvmlite.__version__} {object.__basicsize__}"  # see `ARRAY_FIELDS`
    processor = f"{llvm.get_process_triple()} {llvm.get_host_cpu_name()} {llvm.get_host_cpu_features().flatten()}"
    digest = hashlib.sha256(f"{compilers} {processor} {groups}".encode())
    for folder in ("kernels", "native"):
        for source in sorted((RUNTIME_FOLDER / folder).glob("*.py")):
            digest.update(source.read_bytes())
    return f"kernels-{digest.hexdigest()[:20]}.zip"


def _numba_version() -> str:
    """The name of numba's metadata folder. Importing numba, or even `importlib.metadata`, would slow every run."""
    spec = importlib.util.find_spec("numba")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("numba is not installed")
    site_packages = Path(spec.origin).parent.parent
    return " ".join(sorted(name for name in os.listdir(site_packages) if name.startswith("numba-")))


def _cache_folders() -> list[Path]:
    if chosen := os.environ.get("TFIDF_CACHE_DIR"):
        return [Path(chosen)]
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [RUNTIME_FOLDER / "kernels" / "__pycache__", Path(user_cache, "tfidf-cli")]


def _checksum(path: Path, object_files: Sequence[bytes]) -> bytes:
    """It covers the name too, so that code for another processor or source cannot be renamed into use."""
    return hashlib.sha256(b"".join([path.name.encode(), *object_files])).hexdigest().encode()


def _read(path: Path, count: int) -> list[bytes]:
    with zipfile.ZipFile(path) as archive:
        object_files = [archive.read(f"{number}.o") for number in range(count)]
        if archive.read("checksum") != _checksum(path, object_files):
            raise ValueError(f"{path} is damaged")
    return object_files


def _write(path: Path, object_files: Sequence[bytes]) -> None:
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for number, code in enumerate(object_files):
            archive.writestr(f"{number}.o", code)
        archive.writestr("checksum", _checksum(path, object_files))


def _compile(groups: Groups) -> list[bytes]:
    from concurrent.futures import ThreadPoolExecutor

    progress("Compiling kernels, once")
    with ThreadPoolExecutor(len(groups)) as pool:
        return list(pool.map(_compile_in_child, groups))


def _compile_in_child(modules: Sequence[str]) -> bytes:
    """The child also tests the code, so that even a crash in it cannot bring this process down."""
    import subprocess
    import tempfile

    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment["NUMBA_OPT"] = "0"  # the compiler runs LLVM's optimiser itself, once, over the finished kernels
    environment["PYTHONPATH"] = os.pathsep.join([str(RUNTIME_FOLDER.parent.parent), *filter(None, sys.path)])
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "kernels.o")  # not stdout, to which a site's start-up code may also print
        command = [sys.executable, "-P", "-m", "tfidf_cli.runtime.native.compiler", str(output), *modules]
        child = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        if child.returncode:
            errors = child.stderr.decode(errors="replace").strip().splitlines()
            raise RuntimeError(f"compiling them failed: {errors[-1] if errors else f'status {child.returncode}'}")
        return output.read_bytes()
