"""The guard on numba's cache, on a small kernel that passes for one of the package's."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

from cellmotility.machine_code import guard_cache

KERNEL = "from numba import njit\n\n@njit(cache=True)\ndef double(x):\n    return 2 * x\n"
DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "garbage": lambda content: content[::-1],
    "a block of zeros": lambda content: content[:300] + bytes(400) + content[700:],
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """`load()` gives the kernel as a new process would find it."""
    guard_cache()
    (tmp_path / "tiny.py").write_text(KERNEL)

    def load():
        spec = importlib.util.spec_from_file_location("cellmotility.tiny", tmp_path / "tiny.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        return module.double

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc", "sha256"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_rebuilt_once(load, suffix, damage):
    kernel = load()
    assert kernel(2) == 4
    (file,) = Path(kernel.stats.cache_path).glob(f"*.{suffix}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    for is_loaded in False, True:
        kernel = load()
        assert kernel(3) == 6
        assert bool(kernel.stats.cache_hits) == is_loaded


def test_a_second_signature_keeps_the_first(load):
    load()(2)
    load()(2.5)
    kernel = load()
    assert (kernel(2), kernel(2.5)) == (4, 5)
    assert not kernel.stats.cache_misses


def test_a_plain_call_has_the_guard():
    script = (
        "import cellmotility as cm; cm.tamsd;"
        "from cellmotility.machine_code import guard_cache;"
        "assert guard_cache.cache_info().currsize"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
