"""Calls that PyTorch repeats without their checks. Without a GPU, the CPU poses as one."""

import numpy as np
import pytest

import reference
import upsweep
from upsweep._calls import HOST

torch = pytest.importorskip("torch")
repeats = pytest.importorskip("upsweep._torch.repeats")
library = pytest.importorskip("upsweep._libraries.torch").LIBRARY


@pytest.fixture
def repeated(torch_place, monkeypatch):
    """It has True for each call that was a repeat, and False for each other."""
    if not torch_place.on_gpu:
        monkeypatch.setattr(torch.Tensor, "is_cuda", True, raising=False)
        monkeypatch.setattr(torch._C, "_cuda_getDevice", lambda: HOST, raising=False)
        monkeypatch.setattr(torch._C, "_cuda_getCurrentRawStream", lambda _: 0, raising=False)
        allocate = torch._C._dynamo.guards._empty_strided_cpu
        monkeypatch.setattr(repeats, "_empty_strided_cuda", allocate)
        monkeypatch.setattr("upsweep._libraries.torch.needs_unfused", lambda gradient: False)
    found = []

    class Noting(repeats.Repeats):
        def repeat(self, *work):
            results = super().repeat(*work)
            found.append(results is not None)
            return results

    monkeypatch.setattr(library, "repeats", Noting(library))
    return found


def whole_numbers(seed, *shape):
    return np.random.default_rng(seed).integers(-2, 3, shape).astype("f8")


def test_results_are_each_calls_own(torch_place, repeated):
    items = [whole_numbers(seed, 5, 7) for seed in range(3)]
    results = [upsweep.cumsum(torch_place.put(x).T, 0) for x in items]
    for x, result in zip(items, results, strict=True):
        reference.assert_same(torch_place.get(result), reference.scan("cumsum", x.T, 0))
        assert result.stride() == (1, 7)
    assert repeated == [False, True, True]


def test_out_is_written_directly_unless_it_overlaps(torch_place, repeated):
    # The input has the items from 35 up to 70.
    for seed, start in enumerate([0, 70, 0, 1, 69, 35]):
        items = whole_numbers(seed, 105)
        base = torch_place.put(items)
        out, version = base[start:][:35].view(5, 7), base._version
        assert upsweep.cumsum(base[35:70].view(5, 7), 1, out=out) is out
        items[start:][:35] = items[35:70].reshape(5, 7).cumsum(1).ravel()
        reference.assert_same(torch_place.get(base), items)
        assert base._version > version
    assert repeated == [False, True, True, False, False, False]


def test_an_input_may_be_out(torch_place, repeated):
    for seed, replaced in enumerate([0, 1, None] * 2):
        items = whole_numbers(seed, 2, 5, 7)
        inputs = [*map(torch_place.put, items)]
        out = None if replaced is None else inputs[replaced]
        h, final = upsweep.linear_recurrence(*inputs, initial=3.0, out=out, return_final=True)
        expected = reference.recurrence(*items, 1, items.dtype, 3.0)
        reference.assert_same(torch_place.get(final), expected[:, -1])
        reference.assert_same(torch_place.get(h), expected)
        for index, each in enumerate(inputs):
            assert each is h if index == replaced else (torch_place.get(each) == items[index]).all()
    assert repeated == [False] * 3 + [True] * 3


def test_out_keeps_the_graph(torch_place, repeated):
    for _ in range(2):
        x = torch_place.put(whole_numbers(0, 1, 4)).requires_grad_()
        sums = upsweep.cumsum(x, 1, out=torch.empty_like(x))
        assert torch.autograd.grad(sums, x, torch.ones_like(x))[0].tolist() == [[4, 3, 2, 1]]
    # The backward pass is repeated.
    assert repeated == [False, False, False, True]


def test_a_training_step(torch_place, repeated):
    for seed in range(2):
        a, b, dh = map(torch_place.put, whole_numbers(seed, 3, 4, 5))
        states = [b.requires_grad_()[:, 0]]
        for t in range(1, 5):
            states.append(a[:, t] * states[-1] + b[:, t])
        results = upsweep.linear_recurrence(a, b), torch.stack(states, 1)
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(each, b, dh) for each in results))
    assert repeated == [False, False, True, True]


@pytest.mark.parametrize("first", [0, 1])
def test_freed_storage_is_refused(torch_place, repeated, first):
    x = torch_place.put(whole_numbers(0, 6, 7)).clone()[first:][:5]
    upsweep.cumsum(x, 1)
    upsweep.cumsum(x, 1)
    x.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="^x has no memory"):
        upsweep.cumsum(x, 1)
    assert repeated == [False, True, False]


def test_cpu_tensors_are_repeated_and_told_apart(monkeypatch):
    def check(x):
        torch.testing.assert_close(upsweep.cumsum(x, 1), torch.cumsum(x, 1), rtol=0, atol=0)

    items = [torch.from_numpy(whole_numbers(seed, 6, 6)) for seed in range(3)]
    for x in (items[0], items[0].T, items[0].float(), items[0].flip(0)[:, ::2]):
        check(x)
    monkeypatch.setattr(library, "run", None)
    for x in (items[1], items[2].T, items[1].float()):
        check(x)


def test_a_tracer_sees_a_call_that_could_be_repeated(torch_place):
    from torch.fx.experimental.proxy_tensor import make_fx

    pytest.importorskip("upsweep.torch")

    def sums(x):
        return torch.ops.upsweep.cumsum(x, 0)

    first, second = (torch_place.put(whole_numbers(seed, 9)) for seed in range(2))
    sums(first)
    torch.testing.assert_close(make_fx(sums)(first)(second), torch.cumsum(second, 0))
