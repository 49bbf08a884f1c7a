"""CUDA's managed memory, which NumPy can view while a GPU is still working on it."""

import ctypes
from functools import cache
from typing import Any

_DLPACK_MANAGED = 13


def is_managed(array: Any) -> bool:
    return bool(array.__dlpack_device__()[0] == _DLPACK_MANAGED)


@cache
def _driver() -> ctypes.CDLL | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    return driver if driver.cuInit(0) == 0 else None


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_driver(), name)(*arguments):
        raise RuntimeError(f"{name} failed with CUDA error {status}, in a wait for managed memory")


def wait_for_gpus() -> None:
    """For every GPU in use, since a view says neither which nor on what stream."""
    if _driver() is None:
        return
    count, device, flags, is_active = (ctypes.c_int() for _ in range(4))
    context = ctypes.c_void_p()
    _call("cuDeviceGetCount", ctypes.byref(count))
    for number in range(count.value):
        _call("cuDeviceGet", ctypes.byref(device), number)
        _call("cuDevicePrimaryCtxGetState", device, ctypes.byref(flags), ctypes.byref(is_active))
        if not is_active.value:
            continue
        _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        _call("cuCtxPushCurrent_v2", context)
        try:
            _call("cuCtxSynchronize")
        finally:
            _call("cuCtxPopCurrent_v2", ctypes.byref(context))
            _call("cuDevicePrimaryCtxRelease_v2", device)
