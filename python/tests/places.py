"""A place is an array library on a device. Tests state their data in NumPy, and move it there."""

import functools
import random

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f2"), BFLOAT16, np.dtype("f4"), np.dtype("f8")]
COMPLEX = [np.dtype("c8"), np.dtype("c16")]
TYPES = [np.dtype(bool), *INTEGERS, *FLOATS]

MUTABLE = ["numpy", "torch-cpu", "torch-gpu", "cupy-gpu"]
ALL = [*MUTABLE, "jax-cpu", "jax-gpu"]


def require_gpu(is_present):
    if not is_present:
        pytest.skip("needs a GPU")


class NumPy:
    on_gpu = False
    is_mutable = True
    has_negative_strides = True
    module = np

    def put(self, items):
        return np.array(items)

    def get(self, array):
        assert type(array) is np.ndarray
        return array

    def dtype(self, dtype):
        return dtype

    def sum_type(self, dtype):
        return dtype if dtype in FLOATS + COMPLEX else np.dtype("u8" if dtype.kind == "u" else "i8")

    def permute(self, array, axes):
        return array.transpose(axes)

    # On a GPU each new case compiles a kernel, which takes seconds.

    def sample(self, cases, on_gpu, seed=0):
        """All the cases, or on a GPU that many of them."""
        cases = list(cases)
        return random.Random(str(seed)).sample(cases, on_gpu) if self.on_gpu else cases

    def check(self, check, examples, on_gpu):
        """Calls `check(place, data)` with that many draws of Hypothesis."""

        @given(st.data())
        @settings(max_examples=on_gpu if self.on_gpu else examples)
        def run(data):
            check(self, data)

        run()


class CuPy(NumPy):
    on_gpu = True

    def __init__(self):
        self.module = pytest.importorskip("cupy")
        require_gpu(self.module.cuda.is_available())

    def put(self, items):
        return self.module.array(np.array(items))

    def get(self, array):
        assert type(array) is self.module.ndarray
        return array.get()


class Torch(NumPy):
    has_negative_strides = False

    def __init__(self, device):
        self.module = pytest.importorskip("torch")
        self.module.set_default_dtype(self.module.float64)
        self.on_gpu = device == "gpu"
        self.device = "cuda" if self.on_gpu else "cpu"
        if self.on_gpu:
            require_gpu(self.module.cuda.is_available())

    def put(self, items):
        items = np.array(items, order="C")
        if items.dtype != BFLOAT16:
            return self.module.from_numpy(items).to(self.device)
        bits = self.module.from_numpy(items.view("i2"))
        return bits.to(self.device).view(self.dtype(items.dtype))

    def get(self, array):
        assert type(array) is self.module.Tensor and array.device.type == self.device
        if array.is_complex():
            return array.cpu().numpy()
        bits = array.view(self.dtype(f"i{array.element_size()}")).cpu().numpy()
        return bits.view(str(array.dtype).removeprefix("torch."))

    def dtype(self, dtype):
        return getattr(self.module, np.dtype(dtype).name)

    def sum_type(self, dtype):
        return dtype if dtype in FLOATS + COMPLEX else np.dtype("i8")

    def permute(self, array, axes):
        return array.permute(axes)

    def vjp(self, function, inputs, arriving):
        """The results and the gradients, in NumPy. Each part of a complex one is a real one's."""
        inputs = [each.detach().requires_grad_() for each in inputs]
        results = function(*inputs)
        gradients = self.module.autograd.grad(results, inputs, arriving, materialize_grads=True)
        return [[self.get(x.detach().resolve_conj()) for x in xs] for xs in (results, gradients)]

    def jvp(self, function, inputs, changes):
        return list(map(self.get, self.module.func.jvp(function, (*inputs,), (*changes,))[1]))


class Jax(NumPy):
    is_mutable = False

    def __init__(self, device):
        self.jax = pytest.importorskip("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.module = self.jax.numpy
        self.on_gpu = device == "gpu"
        if self.on_gpu:
            require_gpu(self.jax.default_backend() == "gpu")
        self.device = self.jax.devices(device)[0]

    def put(self, items):
        return self.jax.device_put(np.array(items), self.device)

    def get(self, array):
        assert isinstance(array, self.jax.Array) and array.devices() == {self.device}
        return np.asarray(array)

    def vjp(self, function, inputs, arriving):
        def both(inputs, arriving):
            results, pull = self.jax.vjp(lambda *x: tuple(function(*x)), *inputs)
            return results, [each.conj() for each in pull(tuple(x.conj() for x in arriving))]

        return [list(map(np.asarray, each)) for each in self.jax.jit(both)(inputs, arriving)]

    def jvp(self, function, inputs, changes):
        push = self.jax.jit(functools.partial(self.jax.jvp, function))
        return list(map(np.asarray, push(inputs, changes)[1]))


@functools.cache
def place_named(name):
    library, _, device = name.partition("-")
    if library in ("torch", "jax"):
        return {"torch": Torch, "jax": Jax}[library](device)
    return {"numpy": NumPy, "cupy": CuPy}[library]()
