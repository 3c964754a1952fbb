import os
import subprocess
import sys

JIT = "from mtsc_host.kit.jit import jit\n"
FILES = {
    "constants.py": "SHIFT = 100\n",
    "inner.py": JIT + "@jit\ndef inner(x):\n    return x + 1\n",
    "middle.py": JIT + "import inner\n@jit\ndef middle(x):\n    return inner.inner(x)\n",
    "outer.py": JIT + "from constants import SHIFT\nfrom middle import middle\n"
    "@jit\ndef outer(x):\n    return middle(x) + SHIFT\n",
}


def run(folder, **environment):
    """The kernel's result in a new process, and whether it came from the cache."""
    script = "from outer import outer; print(outer(10), len(outer.stats.cache_hits))"
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", script], cwd=folder, env=inherited | environment
    )
    return tuple(map(int, output.split()))


def write_kernels(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)


def test_a_change_in_another_file_is_never_served_stale(tmp_path):
    write_kernels(tmp_path)
    assert run(tmp_path) == (111, 0)
    assert run(tmp_path) == (111, 1)
    (tmp_path / "inner.py").write_text(FILES["inner.py"].replace("+ 1", "+ 2"))
    assert run(tmp_path) == (112, 0)
    (tmp_path / "constants.py").write_text("SHIFT = 200\n")
    assert run(tmp_path) == (212, 0)
    for path in tmp_path.glob("__pycache__/*.nb[ci]"):
        path.write_bytes(b"")
    assert run(tmp_path) == (212, 0)
    assert run(tmp_path) == (212, 1)


def test_kernels_work_where_no_cache_can_be_written(tmp_path):
    write_kernels(tmp_path)
    # A file where a folder is needed stops even root.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (111, 0)
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_kernel_frees_its_arrays_whatever_its_first_caller(tmp_path):
    (tmp_path / "leak.py").write_text("""
import numpy as np
from numba.core.runtime import rtsys
from mtsc_host.kit.jit import jit

@jit
def inner(n):
    scratch = np.empty(n)
    for i in range(n):
        scratch[i] = i
    return scratch[n // 2]

@jit(allocates=False)
def outer(n):
    return inner(n)

jit(lambda n: np.empty(n))(1)  # As any earlier kernel would.
assert outer(9) == 4
counts = rtsys.get_allocation_stats()
assert counts.alloc == counts.free > 0, counts
""")
    environment = os.environ | {"NUMBA_NRT_STATS": "1"}
    subprocess.run([sys.executable, tmp_path / "leak.py"], env=environment, check=True)
