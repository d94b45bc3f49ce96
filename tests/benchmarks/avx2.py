"""Holding us and the peers to AVX2, since few laptops have AVX-512.

Each library reads its setting when it is imported, so `switch_avx512_off` must come first.
"""

import os
import sys
from importlib.util import find_spec

from llvmlite import binding

WIDE_FEATURES = ("avx512", "avx10", "evex512", "amx")


def has_avx512():
    return binding.get_host_cpu_features().get("avx512f", False)


def switch_avx512_off():
    """Set the environment, which the commands that a benchmark starts inherit too."""
    assert "numpy" not in sys.modules, "it is too late to switch AVX-512 off"
    if not has_avx512():
        return
    features = binding.get_host_cpu_features()
    for name in features:
        if name.startswith(WIDE_FEATURES):
            features[name] = False
    is_amd = binding.get_host_cpu_name().startswith("znver")
    settings = {
        "NUMBA_CPU_NAME": "znver3" if is_amd else "skylake",
        "NUMBA_CPU_FEATURES": features.flatten(),
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        "OPENBLAS_CORETYPE": "Haswell",
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    }
    for name, value in settings.items():
        os.environ.setdefault(name, value)


def confirmation():
    """Say that AVX-512 is off, or stop if any library still uses it."""
    if not has_avx512():
        return f"This processor ({binding.get_host_cpu_name()}) has no AVX-512."
    checks = {"numba": _in_numba, "numpy": _in_numpy, "OpenBLAS": _in_openblas}
    if find_spec("jax"):
        checks["JAX"] = _in_jax
    still_on = [name for name, is_on in checks.items() if is_on()]
    if still_on:
        sys.exit(f"AVX-512 is still on in {', '.join(still_on)}. Check the environment.")
    return f"This processor has AVX-512. It is confirmed to be off in {', '.join(checks)}."


def _in_numba():
    """Only AVX-512 has an instruction that converts 64-bit integers in a vector."""
    import numba

    convert = numba.njit("float64[::1](int64[::1])")(lambda values: values * 0.5)
    code = convert.inspect_asm(convert.signatures[0])
    return "zmm" in code or "vcvtqq2pd" in code


def _in_numpy():
    import numpy as np

    found = np.show_config("dicts")["SIMD Extensions"]["found"]
    return any(name == "X86_V4" or name.startswith("AVX512") for name in found)


def _in_openblas():
    import scipy.linalg  # noqa: F401  (it brings a second copy of OpenBLAS)
    from threadpoolctl import threadpool_info

    kernels = {library.get("architecture") for library in threadpool_info()}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})


def _in_jax():
    """Look in its machine code for the instruction by which AVX-512 converts unsigned integers."""
    import re
    from pathlib import Path
    from tempfile import TemporaryDirectory

    import jax

    convert = jax.jit(lambda values: values.astype("float32"))
    with TemporaryDirectory() as folder:
        convert.lower(jax.numpy.ones(4096, "uint32")).compile({"xla_dump_to": folder})
        code = b"".join(file.read_bytes() for file in Path(folder).glob("*.o"))
    assert code, "JAX wrote no machine code"
    vcvtudq2ps = rb"\x62...\x7a"  # the prefix of AVX-512, three bytes of options, and the opcode
    return re.search(vcvtudq2ps, code, re.DOTALL) is not None
