"""What the package runs with."""

from . import _core
from ._compiling import cache, host, nvrtc


def _driver() -> str:
    try:
        version = _core.driver_version()
    except RuntimeError:
        return "none"
    return f"for CUDA {version // 1000}.{version % 1000 // 10}"


def _nvrtc() -> str:
    try:
        found = nvrtc.find()
    except RuntimeError as failure:
        return f"none; {failure}"
    return f"{found.version[0]}.{found.version[1]}, at {found.path}"


def show_config() -> None:
    """Prints the version, and the driver, compilers and cache folder that are in use."""
    facts = {
        "upsweep": _core.version,
        "GPU driver": _driver(),
        "NVRTC": _nvrtc(),
        "C++ compiler": " ".join(host.find() or ["none, so associative_scan cannot run on a CPU"]),
        "CPU vector kernels": "yes" if _core.has_vector_kernels() else "no",
        "Kernel cache": cache.folder() or "none",
    }
    print("\n".join(f"{name}: {fact}" for name, fact in facts.items()))
