"""Kernels for a GPU, from whichever NVRTC the environment has."""

import ctypes
import os
import re
from functools import cache
from pathlib import Path

from .. import _core
from .cache import INCLUDE_OPTIONS, cached, file_identity

_OPTIONS = ("-std=c++17", "-default-device", "-DNDEBUG")
_DESCRIPTION = re.compile(rb"\.b8 upsweep_description\[\d+\] = \{([^}]*)\}")


class Nvrtc:
    """Through its C interface, which is the same in CUDA 12 and 13."""

    def __init__(self, path: str) -> None:
        self.path, self._library = path, ctypes.CDLL(path)
        self._library.nvrtcGetErrorString.restype = ctypes.c_char_p
        major, minor, count = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        self._call("Version", ctypes.byref(major), ctypes.byref(minor))
        self.version = major.value, minor.value
        # NVRTC asks the loader for this by name, and that of CUDA 13 does not say where it lies.
        for builtins in Path(path).parent.glob("libnvrtc-builtins.so.{}.{}".format(*self.version)):
            ctypes.CDLL(str(builtins))
        self._call("GetNumSupportedArchs", ctypes.byref(count))
        architectures = (ctypes.c_int * count.value)()
        self._call("GetSupportedArchs", architectures)
        self.architectures: list[int] = list(architectures)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, f"nvrtc{name}")(*arguments):
            reason = self._library.nvrtcGetErrorString(status).decode()
            raise RuntimeError(f"{self.path} failed with {reason}")

    def _output(self, name: str, program: ctypes.c_void_p) -> bytes:
        size = ctypes.c_size_t()
        self._call(f"Get{name}Size", program, ctypes.byref(size))
        output = ctypes.create_string_buffer(size.value)
        self._call(f"Get{name}", program, output)
        return output.raw

    def compile(self, source: str, architecture: int) -> bytes:
        """The kernel's `kernel_description` as numbers, a new line, and then its code.

        For a GPU that is newer than this NVRTC the code is PTX, which the driver finishes.
        """
        target = max((each for each in self.architectures if each <= architecture), default=0)
        if architecture < 75:
            raise RuntimeError(
                f"a GPU of compute capability {architecture / 10} is too old, since upsweep needs "
                "7.5 or later"
            )
        is_known = target == architecture
        options = [*_OPTIONS, *INCLUDE_OPTIONS, f"-arch={'sm' if is_known else 'compute'}_{target}"]
        arguments = (ctypes.c_char_p * len(options))(*map(os.fsencode, options))
        program = ctypes.c_void_p()
        self._call("CreateProgram", ctypes.byref(program), source.encode(), None, 0, None, None)
        try:
            self._call("CompileProgram", program, len(options), arguments)
            ptx = self._output("PTX", program)
            code = self._output("CUBIN", program) if is_known else ptx
        except RuntimeError as failure:
            log = self._output("ProgramLog", program).decode(errors="replace").rstrip("\0")
            raise RuntimeError(f"{failure}:\n{log}") from None
        finally:
            self._call("DestroyProgram", ctypes.byref(program))
        # Reading it from the device would be a copy, which a capture forbids.
        (description,) = _DESCRIPTION.findall(ptx)
        return bytes(description) + b"\n" + code


def _install_command() -> str:
    try:
        major = min(_core.driver_version() // 1000, 13)
    except RuntimeError:
        # Without a driver to go by. This one runs on all.
        major = 12
    return f'pip install "upsweep[cu{major}]"'


@cache
def find() -> Nvrtc:
    from cuda import pathfinder

    try:
        return Nvrtc(str(pathfinder.load_nvidia_dynamic_lib("nvrtc").abs_path))
    except pathfinder.DynamicLibNotFoundError as failure:
        message = f"a scan on a GPU needs NVRTC, so run: {_install_command()}"
        raise RuntimeError(message) from failure


@cache
def kernel(source: str, architecture: int) -> _core.Kernel:
    nvrtc = find()
    if not 12 <= nvrtc.version[0] <= _core.driver_version() // 1000:
        raise RuntimeError(
            f"{nvrtc.path} is of CUDA {nvrtc.version[0]}, which is before 12 or after the "
            f"driver's, so remove it and run: {_install_command()}"
        )
    key = source, _OPTIONS, nvrtc.version, file_identity(nvrtc.path), architecture
    numbers, _, code = cached(key, lambda: nvrtc.compile(source, architecture)).partition(b"\n")
    return _core.Kernel(code, bytes(map(int, numbers.split(b","))), architecture)
