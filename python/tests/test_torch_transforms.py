"""Under autocast, gradients, tracing and compilation, calls agree with PyTorch's own."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

import upsweep
from places import place_named

torch = pytest.importorskip("torch")
pytest.importorskip("upsweep.torch")
forward_ad = pytest.importorskip("torch.autograd.forward_ad")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
checkpoint = pytest.importorskip("torch.utils.checkpoint").checkpoint
FakeTensorMode = pytest.importorskip("torch._subclasses").FakeTensorMode
CompileCounter = pytest.importorskip("torch._dynamo.testing").CompileCounterWithBackend

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
HALVES = [torch.float16, torch.bfloat16]

# Each gives the running sums of its argument.
SUMS = {
    "cumsum": lambda x: upsweep.cumsum(x),
    "out": lambda x: upsweep.cumsum(x, out=torch.empty_like(x)),
    "recurrence": lambda x: upsweep.linear_recurrence(1, x),
    "associative": lambda x: upsweep.associative_scan(lambda a, b: a + b, x),
    "ops.cumsum": lambda x: torch.ops.upsweep.cumsum(x),
    "ops.recurrence": lambda x: torch.ops.upsweep.linear_recurrence(torch.ones_like(x), x),
}


@pytest.fixture
def tensor(torch_place):
    torch.compiler.reset()
    return lambda items, dtype=torch.float32: torch.tensor(
        items, dtype=dtype, device=torch_place.device
    )


def backend_for(place):
    # Inductor would spend a minute compiling C++ for the CPU.
    return "inductor" if place.on_gpu else "aot_eager"


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize("reverse", [False, True])
def test_the_gradient_of_a_narrowing_sum_has_the_range_of_x(tensor, reverse):
    x = tensor([1, 1]).requires_grad_()
    sums = upsweep.cumsum(x, dtype=torch.float16, reverse=reverse)
    sums.backward(tensor([40000, 40000], torch.float16))
    assert x.grad.tolist() == ([40000, 80000] if reverse else [80000, 40000])


def test_the_gradients_of_a_recurrence_have_the_range_of_their_inputs(tensor):
    b, incoming = tensor([1, 1, 1], torch.float16), tensor([40000] * 3, torch.float16)
    a, initial = tensor(1).requires_grad_(), tensor(0).requires_grad_()
    upsweep.linear_recurrence(1, b, initial=initial).backward(incoming)
    upsweep.linear_recurrence(a, b, initial=1).backward(incoming)
    assert (initial.grad.item(), a.grad.item()) == (120_000, 120_000 + 2 * 80_000 + 3 * 40_000)


@pytest.mark.parametrize("fast", HALVES, ids=str)
@pytest.mark.parametrize("dtype", [*HALVES, torch.float32, torch.float64], ids=str)
def test_autocast_gives_the_types_of_pytorchs_own(tensor, dtype, fast):
    x = tensor([40000, 40000], dtype)
    with torch.autocast(x.device.type, fast):
        for function in (upsweep.cumsum, torch.ops.upsweep.cumsum):
            assert_equal(function(x), torch.cumsum(x, 0))
            assert_equal(function(x, dtype=dtype), torch.cumsum(x, 0, dtype=dtype))
        torch.testing.assert_close(upsweep.cumprod(x), torch.cumprod(x, 0))
        torch.testing.assert_close(upsweep.logcumsumexp(x), torch.logcumsumexp(x, 0))
        assert_equal(upsweep.cummax(x), torch.cummax(x, 0).values)
        assert_equal(upsweep.cummin(x), torch.cummin(x, 0).values)
        outs = torch.empty_like(x), torch.empty_like(x)
        assert_equal(upsweep.cumsum(x, out=outs[0]), torch.cumsum(x, 0, out=outs[1]))
        assert upsweep.linear_recurrence(x, x).dtype == (x * x + x).dtype


def test_autocast_leaves_integers_and_other_devices_alone(tensor):
    integers = tensor([1, 2], torch.int16)
    halves = torch.ones(2, dtype=torch.float16)
    with torch.autocast(integers.device.type):
        for function in (upsweep.cumsum, torch.ops.upsweep.cumsum):
            assert_equal(function(integers), torch.cumsum(integers, 0))
            assert_equal(function(halves), torch.cumsum(halves, 0))


@pytest.mark.parametrize("is_compiled", [False, True])
def test_training_under_cuda_autocast(is_compiled):
    place_named("torch-gpu")
    x = torch.full((2,), 40000, dtype=torch.float16, device="cuda", requires_grad=True)

    def model(x):
        with torch.autocast("cuda"):
            return upsweep.cumsum(x)

    sums = (torch.compile(model, fullgraph=True) if is_compiled else model)(x)
    sums.sum().backward()
    assert (sums.dtype, sums.tolist()) == (torch.float32, [40000, 80000])
    assert (x.grad.dtype, x.grad.tolist()) == (torch.float16, [2, 1])


def test_a_trace_made_under_cuda_autocast_keeps_its_type(torch_place):
    """A fake tensor can claim to be on a GPU that is not there."""
    with FakeTensorMode():
        x = torch.empty(2, dtype=torch.float16, device="cuda")
        torch.set_autocast_enabled("cuda", True)
        try:
            traced = make_fx(lambda x: upsweep.cumsum(x))(x)
            expected = torch.cumsum(x, 0).dtype
        finally:
            torch.set_autocast_enabled("cuda", False)
        assert traced(x).dtype == expected == torch.float32


CHANGING = {
    "a": lambda g, b: upsweep.linear_recurrence(1 - g, b * g),
    "initial": lambda g, b: upsweep.linear_recurrence(0.5, b * g, initial=1 - g),
    "both": lambda g, b: upsweep.linear_recurrence(g, b, initial=g, reverse=True),
}
NUMBERS = [0.5, 0.25, 0.75, 0.125, 0.999]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16], ids=str)
@pytest.mark.parametrize("name", CHANGING)
def test_a_changing_float_is_neither_stale_nor_compiled_again(tensor, torch_place, name, dtype):
    counter = CompileCounter(backend_for(torch_place))
    compiled = torch.compile(CHANGING[name], fullgraph=True, backend=counter)
    b, counts = tensor([1] * 50, dtype).requires_grad_(), []
    for g in NUMBERS:
        results = compiled(g, b), CHANGING[name](g, b)
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(each.sum(), b) for each in results))
        counts.append(counter.frame_count)
    # PyTorch makes a float a variable when it first sees it change.
    assert counts[-1] == counts[1]


@pytest.mark.parametrize(
    "function",
    [
        lambda g, b: upsweep.linear_recurrence(1 - g, b * g),
        lambda g, b: upsweep.linear_recurrence(1 - g, b.long()) * g,
        lambda g, b: torch.ops.upsweep.linear_recurrence(None, b * g, factor=1 - g),
        lambda g, b: upsweep.associative_scan(lambda x, y: x * (1 - g) + y, b * g),
    ],
    ids=["floats", "integers", "operator", "fn"],
)
def test_a_changing_float_does_not_go_stale_in_inductors_cache(tensor, function):
    compiled = torch.compile(function)
    for g in NUMBERS[:4]:
        h = compiled(g, tensor([1, 1]))
        assert (h.dtype, h.tolist()) == (function(g, tensor([1, 1])).dtype, [g, (2 - g) * g])


def test_numbers_mean_what_they_do_in_the_plain_function(tensor):
    recur = torch.ops.upsweep.linear_recurrence
    for b in (tensor([1, 1], torch.int32), tensor([1, 1], torch.uint8), tensor([1, 1])):
        for a in (1, 1.0, True, -1):
            expected = upsweep.linear_recurrence(a, b, initial=-5)
            assert_equal(recur(None, b, factor=a, start=-5), expected)
    with pytest.raises(ValueError, match="^initial is 1e.300, which is out of range"):
        recur(None, tensor([1]), factor=0, start=1e300)


def with_dual(function, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x))).tangent


def outer_tangent(function, x):
    jvp = torch.func.jvp
    return jvp(lambda u: jvp(lambda v: function(u * v), (x,), (x,))[1], (x,), (x,))[1]


# Each gives the running sums of three ones.
TRANSFORMS = {
    "dual": with_dual,
    "nested": outer_tangent,
    "jacfwd": lambda function, x: torch.func.jacfwd(function)(x).sum(1),
    "jacrev": lambda function, x: torch.func.jacrev(function)(x).sum(1),
    "vectorised": lambda f, x: torch.autograd.functional.jacobian(f, x, vectorize=True).sum(1),
    "vmap": lambda function, x: torch.vmap(function, 1)(x[:, None])[0],
    "functionalize": lambda function, x: torch.func.functionalize(function)(x),
    "checkpoint": lambda function, x: torch.autograd.grad(
        checkpoint(function, x.requires_grad_(), use_reentrant=False).sum(), x
    )[0].flip(0),
    "inference": lambda function, x: torch.inference_mode()(function)(x),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("name", SUMS)
def test_transforms(tensor, name, transform):
    assert TRANSFORMS[transform](SUMS[name], tensor([1, 1, 1])).tolist() == [1, 2, 3]


@pytest.mark.parametrize("inner", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
def test_hessians(tensor, outer, inner):
    def hessian(function):
        return getattr(torch.func, outer)(getattr(torch.func, inner)(function))(tensor([2, 3, 5]))

    found = hessian(lambda x: upsweep.linear_recurrence(x, x)[-1])
    assert_equal(found, hessian(lambda x: x[2] * (x[1] * x[0] + x[1]) + x[2]))


class Layer(torch.nn.Module):
    """It calls every function."""

    def __init__(self, device):
        super().__init__()
        self.decay = torch.nn.Parameter(torch.full((4,), 0.9, device=device))
        self.heat = torch.nn.Parameter(torch.tensor(0.7, device=device))

    def forward(self, x, offsets, state):
        def soft_maximum(a, b):
            return {"x": torch.logaddexp(a["x"] * self.heat, b["x"] * self.heat) / self.heat}

        h, final = upsweep.linear_recurrence(
            self.decay, x, 0, offsets=offsets, initial=state, return_final=True
        )
        h = upsweep.cumprod(h.sigmoid(), 0, exclusive=True) + upsweep.cummax(h, 0, reverse=True)
        h = upsweep.associative_scan(soft_maximum, {"x": h}, 0, offsets=offsets)["x"]
        return upsweep.logcumsumexp(upsweep.cummin(h, 0), 0), final

    def inputs(self, length, sequences):
        x = torch.randn(length, 4, device=self.heat.device, requires_grad=True)
        offsets = torch.linspace(0, length, sequences + 1, device=x.device).long()
        return x, offsets, torch.randn(sequences, 4, device=x.device, requires_grad=True)

    def assert_trains_alike(self, other, inputs):
        leaves = [inputs[0], inputs[2], *self.parameters()]
        found = []
        for each in (other, self):
            results = each(*inputs)
            gradients = torch.autograd.grad(sum(x.square().sum() for x in results), leaves)
            found.append([x.clone() for x in (*results, *gradients)])
        torch.testing.assert_close(*found)


def test_one_graph_serves_every_size(tensor, torch_place):
    layer, counter = Layer(torch_place.device), CompileCounter(backend_for(torch_place))
    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend=counter)
    for length, sequences in ((11, 2), (23, 6)):
        layer.assert_trains_alike(compiled, layer.inputs(length, sequences))
    assert counter.frame_count == 1


def test_training_in_cuda_graphs(tensor):
    place_named("torch-gpu")
    layer = Layer("cuda")
    compiled = torch.compile(layer, fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        layer.assert_trains_alike(compiled, layer.inputs(9000, 3))
    assert not torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_is_saved_and_trains(tensor, torch_place, strict):
    layer, any_size = Layer(torch_place.device), {0: torch.export.Dim.DYNAMIC}
    program = torch.export.export(
        layer, layer.inputs(11, 2), dynamic_shapes=(any_size,) * 3, strict=strict
    )
    layer.assert_trains_alike(program.module(), inputs := layer.inputs(23, 6))
    torch.export.save(program, saved := io.BytesIO())
    torch.testing.assert_close(torch.export.load(saved).module()(*inputs), layer(*inputs))


def test_the_calls_of_saved_programs_still_run(torch_place):
    """Each line has a call's text, its arrays and its results. A release never changes one."""
    for line in Path(__file__).with_name("saved_calls.jsonl").read_text("utf-8").splitlines():
        text, arrays, results = json.loads(line)
        found = torch.ops.upsweep.run(text, list(map(torch_place.put, arrays)))
        assert [each.tolist() for each in found] == results
    with pytest.raises(ValueError, match="does not know"):
        torch.ops.upsweep.run(text.replace("multiply", "x(); y"), found)


def test_transforms_under_compile(tensor):
    def loss(x):
        return upsweep.linear_recurrence(x, x).sum()

    each, x = torch.vmap(torch.func.grad(loss)), tensor([[1, 2, 3], [4, 5, 6]])
    assert_equal(torch.compile(each, fullgraph=True, backend="aot_eager")(x), each(x))


def test_other_arrays_under_compile(tensor):
    def function(x):
        return upsweep.cumsum(x, offsets=numpy.array([1])), upsweep.cumsum(numpy.ones(2))

    sums, others = torch.compile(function, backend="eager")(torch.ones(3))
    assert (sums.tolist(), others.tolist()) == ([1, 1, 2], [1, 2])


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


TRACERS = {
    "make_fx": lambda function, x: make_fx(function)(x),
    "symbolic": lambda function, x: make_fx(function, tracing_mode="symbolic")(x),
    "pre_dispatch": lambda function, x: make_fx(function, pre_dispatch=True)(x),
    "jit": lambda function, x: torch.jit.trace(function, x, check_trace=False),
    "export": lambda function, x: torch.export.export(Model(function), (x,)).module(),
}


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("tracer", TRACERS)
@pytest.mark.parametrize("name", SUMS)
def test_a_trace_holds_the_scan(tensor, name, tracer):
    traced = TRACERS[tracer](SUMS[name], tensor([1, 1, 1]))
    assert traced(tensor([5, 6, 7])).tolist() == [5, 11, 18]


@pytest.mark.parametrize("name", SUMS)
def test_a_tensor_without_items_gets_a_shape(tensor, name):
    x = tensor([1, 1, 1])
    for stand_in in (FakeTensorMode().from_tensor(x), x.to("meta")):
        found = SUMS[name](stand_in[1:])
        assert (found.shape, type(found), found.device) == ((2,), type(stand_in), stand_in.device)


def test_a_compiled_function_may_be_the_first_to_call():
    program = """if True:
        import torch, upsweep
        compiled = torch.compile(lambda x: upsweep.cumsum(x), fullgraph=True, backend="aot_eager")
        assert compiled(torch.ones(3)).tolist() == [1, 2, 3]"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=200)


def test_a_length_may_depend_on_the_data(tensor):
    def loss(a, x):
        kept = x[x[:, 0] > 0]
        return upsweep.cumsum(upsweep.linear_recurrence(a, kept, 0), 0).square().sum()

    inputs = tensor([0.5, 2]).requires_grad_(), tensor([[1, 2], [0, 9], [3, 4]]).requires_grad_()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
        assert_equal(*(torch.autograd.grad(each(*inputs), inputs) for each in (compiled, loss)))


def test_batched_gradients_in_another_thread():
    """That is where a GPU's backward pass runs."""
    a, b = torch.rand(3, 9, dtype=torch.float64), torch.randn(2, 9, dtype=torch.float64)
    older_vmap = torch._vmap_internals._vmap

    def elsewhere(a, b):
        with ThreadPoolExecutor() as pool:
            return pool.submit(upsweep.linear_recurrence, a, b).result()

    found = older_vmap(lambda a: older_vmap(lambda b: elsewhere(a, b))(b))(a)
    torch.testing.assert_close(found, upsweep.linear_recurrence(a[:, None], b.expand(3, 2, 9), 2))
