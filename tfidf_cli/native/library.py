"""The compiled kernels: found in a cache or built, then linked into this process."""

import functools
import hashlib
import os
import sys
import threading
import zipfile
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from tfidf_cli.files import atomic_write
from tfidf_cli.kernels import GROUPS
from tfidf_cli.notes import progress

PACKAGE = Path(__file__).parent.parent
_lock = threading.Lock()


def address_of(name: str) -> int:
    with _lock:
        return _engine().get_function_address(f"tfidf_{name}")


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=3, jit=True)


@functools.cache
def _engine() -> Any:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    paths = [folder / _cache_name() for folder in _cache_folders()]
    objects = _read_first(paths)
    if not objects:
        objects = _compile()
        _write_first(paths, objects)
    for code in objects:
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


@functools.cache
def _cache_name() -> str:
    """A name that changes with the kernels' source, the compiler and the processor."""
    processor = llvm.get_host_cpu_name() + llvm.get_host_cpu_features().flatten()
    digest = hashlib.sha256(f"{llvmlite.__version__} {llvm.get_process_triple()} {processor}".encode())
    for folder in ("kernels", "native"):
        for source in sorted((PACKAGE / folder).glob("*.py")):
            digest.update(source.read_bytes())
    return f"kernels-{digest.hexdigest()[:20]}.zip"


def _cache_folders() -> list[Path]:
    if chosen := os.environ.get("TFIDF_CACHE_DIR"):
        return [Path(chosen)]
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [PACKAGE / "kernels" / "__pycache__", Path(user_cache, "tfidf-cli")]


def _read_first(paths: list[Path]) -> list[bytes]:
    for path in paths:
        try:
            with zipfile.ZipFile(path) as archive:  # its checksums keep damaged code from running
                return [archive.read(name) for name in archive.namelist()]
        except (OSError, zipfile.BadZipFile):
            continue
    return []


def _write_first(paths: list[Path], objects: list[bytes]) -> None:
    """Cache the code in the first folder that allows it. If none does, the next run compiles again."""
    for path in paths:
        try:
            with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
                for number, code in enumerate(objects):
                    archive.writestr(f"{number}.o", code)
            return
        except OSError:
            continue


def _compile() -> list[bytes]:
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    progress("Compiling kernels, once")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    # numba's own optimiser is off because the compiler runs LLVM's once, over each finished kernel.
    environment |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)])}

    def compile_group(modules: tuple[str, ...]) -> bytes:
        command = [sys.executable, "-P", "-m", "tfidf_cli.native.compiler", *modules]
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"compiling the kernels failed:\n{done.stderr.decode(errors='replace')}")
        return done.stdout

    with ThreadPoolExecutor(len(GROUPS)) as pool:
        return list(pool.map(compile_group, GROUPS))
