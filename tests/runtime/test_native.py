"""Whatever happens to the compiler or its cache, commands give the same answers."""

import os
import pickle
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from helpers import process

from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.kernels.hashing import number_keys
from tfidf_cli.runtime.kernels.ragged import hash_sets
from tfidf_cli.runtime.native import cache

USUAL_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("TFIDF_", "NUMBA_"))}


def predict(model, **variables):
    environment = USUAL_ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    done = process("predict", "-m", model, "--text", "oil prices", env=environment)
    assert (done.returncode, done.stdout.strip()) == (0, b"Business"), done.stderr
    return done.stderr.decode()


@pytest.fixture(scope="module")
def sound_cache(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    assert predict(model, TFIDF_CACHE_DIR=folder) == ""
    (path,) = folder.iterdir()
    return path


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


DAMAGES = {
    "lost a member": lambda members: {name: data for name, data in members.items() if name != "1.o"},
    "has the wrong code": lambda members: members | {"0.o": members["1.o"]},
}


@pytest.mark.parametrize("damage", [*DAMAGES, "cut short"])
def test_a_damaged_cache_is_rebuilt(model, sound_cache, tmp_path, damage):
    path = tmp_path / sound_cache.name
    if damage in DAMAGES:
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in DAMAGES[damage](members_of(sound_cache)).items():
                archive.writestr(name, data)
    else:
        path.write_bytes(sound_cache.read_bytes()[:5000])
    assert predict(model, TFIDF_CACHE_DIR=tmp_path) == ""
    rebuilt = members_of(path)
    assert list(rebuilt) == ["0.o", "1.o", "checksum"]
    assert rebuilt["0.o"] != rebuilt["1.o"]


def test_a_sound_cache_is_left_alone(model, sound_cache, tmp_path):
    path = shutil.copy(sound_cache, tmp_path)
    before = os.stat(path).st_mtime_ns
    predict(model, TFIDF_CACHE_DIR=tmp_path)
    assert os.stat(path).st_mtime_ns == before


def test_commands_run_with_no_writable_cache(model):
    assert predict(model, TFIDF_CACHE_DIR=model / "not a folder") == ""


def test_the_cache_is_named_after_numbas_version(monkeypatch):
    import numba

    assert numba.__version__ in cache._numba_version()
    before = cache.cache_name()
    monkeypatch.setattr(cache, "_numba_version", lambda: "numba-99.0")
    assert cache.cache_name() != before


IN_COMPILER = "import sys\nif 'tfidf_cli.runtime.native.compiler' in sys.orig_argv:\n    "
FAULTS = {  # as start-up code for Python
    "compiling them failed: ModuleNotFoundError": IN_COMPILER + "sys.modules['numba.cpython'] = None",
    "compiling them failed: status": IN_COMPILER + "import os; os._exit(139)",
    "wrong answer in its self-test": IN_COMPILER + "import llvmlite.ir as ir; ir.IRBuilder.fadd = ir.IRBuilder.fsub",
    "linker": "import sys; sys.modules['tfidf_cli.runtime.native.linker'] = None",
}


@pytest.mark.parametrize("cause", FAULTS)
def test_plain_numba_takes_over_when_a_step_fails(model, tmp_path, cause):
    (tmp_path / "sitecustomize.py").write_text(FAULTS[cause])
    warning = predict(model, TFIDF_CACHE_DIR=tmp_path / "cache", PYTHONPATH=tmp_path)
    assert cause in warning
    assert "plain numba" in warning
    assert not (tmp_path / "cache").exists()


def test_plain_numba_can_be_asked_for(model, tmp_path):
    assert predict(model, TFIDF_KERNELS="numba", TFIDF_CACHE_DIR=tmp_path) == ""
    assert not os.listdir(tmp_path)


def test_plain_numba_can_check_bounds():
    script = """if True:
        import numpy as np
        from tfidf_cli.runtime.kernels.counting import add_at
        add_at(np.array([3], np.int32), np.ones(1, np.int32), np.zeros(3, np.int64))
    """
    environment = USUAL_ENVIRONMENT | {"TFIDF_KERNELS": "numba", "NUMBA_BOUNDSCHECK": "1"}
    assert b"IndexError" in subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True).stderr


def test_a_kernel_refuses_an_array_of_the_wrong_type():
    with pytest.raises(TypeError, match="contiguous Longs"):
        hash_sets(IntLists.singletons(np.arange(3)), np.empty(3, np.int32))
    for wrong in (np.empty(6, np.int64)[::2], np.empty((3, 1), np.int64), np.empty(3, ">i8"), [0, 0, 0], None):
        with pytest.raises(TypeError, match="Longs"):
            hash_sets(IntLists.singletons(np.arange(3)), wrong)


def test_a_kernel_does_not_run_with_an_integer_that_overflows():
    out = np.zeros(1, np.int32)
    with pytest.raises(OverflowError):
        number_keys(np.zeros(1, np.int64), np.zeros(1, np.int64), np.zeros(2, np.int32), 2**70, out)
    assert out[0] == 0


def test_a_kernel_takes_an_unpickled_array():
    lists = IntLists.singletons(np.arange(3))
    assert pickle.loads(pickle.dumps(lists)).set_hashes().tolist() == lists.set_hashes().tolist()
