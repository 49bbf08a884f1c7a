"""Under autocast, gradients, tracing and compilation, calls agree with PyTorch's own or raise."""

import pytest

import upsweep
from places import place_named

torch = pytest.importorskip("torch")
operators = pytest.importorskip("upsweep.torch")
forward_ad = pytest.importorskip("torch.autograd.forward_ad")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
FakeTensorMode = pytest.importorskip("torch._subclasses").FakeTensorMode
CompileCounter = pytest.importorskip("torch._dynamo.testing").CompileCounterWithBackend

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
HALVES = [torch.float16, torch.bfloat16]

# Each gives the running sums of its argument.
PLAIN = {
    "cumsum": lambda x: upsweep.cumsum(x),
    "out": lambda x: upsweep.cumsum(x, out=torch.empty_like(x)),
    "recurrence": lambda x: upsweep.linear_recurrence(1, x),
}
DIFFERENTIABLE = {
    "torch.cumsum": lambda x: operators.cumsum(x),
    "torch.recurrence": lambda x: operators.linear_recurrence(1, x),
    "ops.cumsum": lambda x: torch.ops.upsweep.cumsum(x),
    "ops.recurrence": lambda x: torch.ops.upsweep.linear_recurrence(torch.ones_like(x), x),
}
SUMS = PLAIN | DIFFERENTIABLE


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
    sums = operators.cumsum(x, dtype=torch.float16, reverse=reverse)
    sums.backward(tensor([40000, 40000], torch.float16))
    assert x.grad.tolist() == ([40000, 80000] if reverse else [80000, 40000])


def test_the_gradients_of_a_recurrence_have_the_range_of_their_inputs(tensor):
    b, incoming = tensor([1, 1, 1], torch.float16), tensor([40000] * 3, torch.float16)
    a, initial = tensor(1).requires_grad_(), tensor(0).requires_grad_()
    operators.linear_recurrence(1, b, initial=initial).backward(incoming)
    operators.linear_recurrence(a, b, initial=1).backward(incoming)
    assert (initial.grad.item(), a.grad.item()) == (120_000, 120_000 + 2 * 80_000 + 3 * 40_000)


@pytest.mark.parametrize("fast", HALVES, ids=str)
@pytest.mark.parametrize("dtype", [*HALVES, torch.float32, torch.float64], ids=str)
def test_autocast_gives_the_types_of_pytorchs_own(tensor, dtype, fast):
    x = tensor([40000, 40000], dtype)
    with torch.autocast(x.device.type, fast):
        for function in (upsweep.cumsum, operators.cumsum, torch.ops.upsweep.cumsum):
            assert_equal(function(x), torch.cumsum(x, 0))
            assert_equal(function(x, dtype=dtype), torch.cumsum(x, 0, dtype=dtype))
        torch.testing.assert_close(upsweep.cumprod(x), torch.cumprod(x, 0))
        torch.testing.assert_close(upsweep.logcumsumexp(x), torch.logcumsumexp(x, 0))
        assert_equal(upsweep.cummax(x), torch.cummax(x, 0).values)
        assert_equal(upsweep.cummin(x), torch.cummin(x, 0).values)
        outs = torch.empty_like(x), torch.empty_like(x)
        assert_equal(upsweep.cumsum(x, out=outs[0]), torch.cumsum(x, 0, out=outs[1]))
        for function in (upsweep.linear_recurrence, operators.linear_recurrence):
            assert function(x, x).dtype == (x * x + x).dtype


def test_autocast_leaves_integers_and_other_devices_alone(tensor):
    integers = tensor([1, 2], torch.int16)
    halves = torch.ones(2, dtype=torch.float16)
    with torch.autocast(integers.device.type):
        for function in (upsweep.cumsum, operators.cumsum):
            assert_equal(function(integers), torch.cumsum(integers, 0))
            assert_equal(function(halves), torch.cumsum(halves, 0))


@pytest.mark.parametrize("is_compiled", [False, True])
def test_training_under_cuda_autocast(is_compiled):
    place_named("torch-gpu")
    x = torch.full((2,), 40000, dtype=torch.float16, device="cuda", requires_grad=True)

    def model(x):
        with torch.autocast("cuda"):
            return operators.cumsum(x)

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
            traced = make_fx(lambda x: operators.cumsum(x))(x)
            expected = torch.cumsum(x, 0).dtype
        finally:
            torch.set_autocast_enabled("cuda", False)
        assert traced(x).dtype == expected == torch.float32


CHANGING = {
    "a": lambda g, b: operators.linear_recurrence(1 - g, b * g),
    "initial": lambda g, b: operators.linear_recurrence(0.5, b * g, initial=1 - g),
    "both": lambda g, b: operators.linear_recurrence(g, b, initial=g, reverse=True),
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
        lambda g, b: operators.linear_recurrence(1 - g, b * g),
        lambda g, b: operators.linear_recurrence(1 - g, b.long()) * g,
        lambda g, b: upsweep.linear_recurrence(1 - g, b * g),
    ],
    ids=["floats", "integers", "plain"],
)
@pytest.mark.filterwarnings("ignore:Dynamo does not know")
def test_a_changing_float_does_not_go_stale_in_inductors_cache(tensor, function):
    compiled = torch.compile(function)
    for g in NUMBERS[:4]:
        h = compiled(g, tensor([1, 1]))
        assert (h.dtype, h.tolist()) == (function(g, tensor([1, 1])).dtype, [g, (2 - g) * g])


def test_the_bare_operator_refuses_a_changing_float(tensor):
    def function(g, b):
        return torch.ops.upsweep.linear_recurrence(None, b, factor=g)

    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    assert compiled(0.5, tensor([1, 1])).tolist() == [1, 1.5]
    with pytest.raises(RuntimeError, match="a float that changes"):
        compiled(0.25, tensor([1, 1]))


def test_numbers_mean_what_they_do_in_the_plain_function(tensor):
    for b in (tensor([1, 1], torch.int32), tensor([1, 1], torch.uint8), tensor([1, 1])):
        for a in (1, 1.0, True, -1):
            expected = upsweep.linear_recurrence(a, b, initial=-5)
            assert_equal(operators.linear_recurrence(a, b, initial=-5), expected)
    with pytest.raises(ValueError, match="^initial is 1e.300, which is out of range"):
        operators.linear_recurrence(0, tensor([1]), initial=1e300)


def with_dual(function, x):
    with forward_ad.dual_level():
        return function(forward_ad.make_dual(x, x))


def outer_tangent(function, x):
    jvp = torch.func.jvp
    return jvp(lambda u: jvp(lambda v: function(u) * v, (x,), (x,))[1], (x,), (x,))


FORWARD_MODES = {
    "dual": with_dual,
    "jvp": lambda function, x: torch.func.jvp(function, (x,), (x,)),
    "nested": outer_tangent,
    "jacfwd": lambda function, x: torch.func.jacfwd(function)(x),
}


@pytest.mark.parametrize("mode", FORWARD_MODES)
@pytest.mark.parametrize("name", SUMS)
def test_a_tangent_is_refused(tensor, name, mode):
    with pytest.raises(ValueError, match="has a tangent|has no memory"):
        FORWARD_MODES[mode](SUMS[name], tensor([1, 1, 1]))


def test_a_tangent_of_any_argument_is_refused(tensor):
    x, recur = tensor([1, 1]), torch.ops.upsweep.linear_recurrence
    for name, function in [
        ("a", lambda a: recur(a, x)),
        ("initial", lambda initial: recur(x, x, initial=initial[0])),
    ]:
        with pytest.raises(ValueError, match=f"^{name} has a tangent"):
            torch.func.jvp(function, (x,), (x,))


def test_compiling_a_plain_function_does_not_hide_a_tangent(tensor):
    with pytest.raises(ValueError, match="^x has a tangent"):
        with_dual(torch.compile(PLAIN["cumsum"], backend="aot_eager"), tensor([1, 1]))


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_a_scan_of_constants_serves_in_forward_mode(tensor, name):
    x = tensor([1, 1, 1])

    def function(v):
        return DIFFERENTIABLE[name](x) * v

    assert torch.func.jvp(function, (x,), (x,))[1].tolist() == [1, 2, 3]
    tangent = with_dual(lambda v: forward_ad.unpack_dual(function(v)).tangent, x)
    assert tangent.tolist() == [1, 2, 3]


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
def test_a_trace_holds_the_scan_or_is_refused(tensor, name, tracer):
    if name in PLAIN:
        with pytest.raises(RuntimeError, match="^a trace cannot see"):
            TRACERS[tracer](SUMS[name], tensor([1, 1, 1]))
    else:
        traced = TRACERS[tracer](SUMS[name], tensor([1, 1, 1]))
        assert traced(tensor([5, 6, 7])).tolist() == [5, 11, 18]


@pytest.mark.filterwarnings("ignore:Accessing the data pointer")
def test_a_tensor_that_stands_in_for_another_is_refused(tensor):
    """At an offset, its null address does not look like one."""
    x, out = tensor([1, 1, 1]), tensor([7, 7])

    def scan_tail(x):
        return upsweep.cumsum(x[1:], out=out)

    for function in (torch.func.functionalize(scan_tail), lambda x: torch.vmap(scan_tail)(x[None])):
        with pytest.raises(ValueError, match="^x has no memory"):
            function(x)
    with pytest.raises(ValueError, match="^x has no memory"):
        scan_tail(FakeTensorMode().from_tensor(x))
    assert out.tolist() == [7, 7]
