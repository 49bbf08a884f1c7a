"""PyTorch's autograd and operators, and what is particular to tensors."""

import itertools

import numpy as np
import pytest

import problems
import upsweep
from places import place_named

torch = pytest.importorskip("torch")
operators = pytest.importorskip("upsweep.torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
TorchDispatchMode = pytest.importorskip("torch.utils._python_dispatch").TorchDispatchMode
BOTH = (False, True)


@pytest.fixture
def random(torch_place):
    torch.manual_seed(7)
    return lambda *shape, dtype=torch.float64: torch.randn(
        shape, dtype=dtype, device=torch_place.device, requires_grad=True
    )


def cumsum_calls(random):
    line, cube = random(7), random(2, 4, 3)
    marks = torch.tensor([0, 0, 1, 1, 0, 1, 1], device=line.device)
    offsets = torch.tensor([1, 3, 3, 6], device=line.device)
    for reverse in BOTH:
        for form in ({}, {"exclusive": True}, {"include_initial": True}):
            yield cube, {"axis": -2, "reverse": reverse, **form}
        yield cube.detach().permute(2, 0, 1).requires_grad_(), {"axis": 0, "reverse": reverse}
        for segments in ({"offsets": offsets}, {"flags": marks}, {"keys": marks}):
            yield line, {"reverse": reverse, "exclusive": reverse, **segments}
            yield line, {"reverse": reverse, "exclusive": not reverse, **segments}
    yield cube, {"axis": 1, "flags": marks[:4]}
    yield cube, {"axis": 1, "keys": torch.stack([marks[:4], marks[3:]]), "reverse": True}
    yield random(5, dtype=torch.complex128), {"exclusive": True}
    yield line, {"dtype": torch.complex128}
    yield random(0), {"include_initial": True}


def recurrence_calls(random):
    for reverse, initial in itertools.product(BOTH, (None, (2, 3), (3,))):
        for a, b in [((2, 4, 3), (2, 4, 3)), ((3,), (2, 4, 3)), ((2, 4, 3), (4, 1))]:
            yield random(*a), random(*b), 1, initial and random(*initial), reverse
    for length in (0, 1):
        yield random(2, length), random(2, length), -1, random(2), False


def test_gradients_of_cumsum(random):
    for x, options in cumsum_calls(random):

        def function(x, options=options):
            return operators.cumsum(x, **options)

        assert torch.equal(function(x), upsweep.cumsum(x.detach(), **options))
        assert torch.autograd.gradcheck(function, x)
        assert torch.autograd.gradgradcheck(function, x, fast_mode=True)


@pytest.mark.parametrize("part", range(10))
def test_gradients_of_linear_recurrence(random, part):
    for a, b, axis, initial, reverse in [*recurrence_calls(random)][part::10]:

        def function(a, b, initial, axis=axis, reverse=reverse):
            return operators.linear_recurrence(a, b, axis, initial=initial, reverse=reverse)

        assert torch.autograd.gradcheck(function, (a, b, initial), fast_mode=True)
        assert torch.autograd.gradgradcheck(function, (a, b, initial), fast_mode=True)


def test_gradients_with_a_number_for_a(random):
    for reverse in BOTH:

        def with_number(b, initial, reverse=reverse):
            return operators.linear_recurrence(0.9, b, initial=initial, reverse=reverse)

        assert torch.autograd.gradcheck(with_number, (random(2, 5), random(2)))


def test_opcheck(random):
    calls = [(torch.ops.upsweep.cumsum, (x,), options) for x, options in cumsum_calls(random)]
    calls += [(torch.ops.upsweep.linear_recurrence, each, {}) for each in recurrence_calls(random)]
    calls = calls[::5]
    calls.append((torch.ops.upsweep.linear_recurrence, (None, random(2, 5)), {"factor": 0.5}))
    calls += [(*call[:2], {**call[2], "sequential": True}) for call in (calls[0], calls[-1])]
    for operator, arguments, options in calls:
        assert set(torch.library.opcheck(operator, arguments, options).values()) == {"SUCCESS"}


def test_the_two_namespaces_have_the_same_functions():
    assert (operators.cumsum, operators.linear_recurrence) == (
        upsweep.cumsum,
        upsweep.linear_recurrence,
    )


def problem_of(kind, place):
    fixed = {"marking": "offsets", "initial": True, "final": True, "a": "whole", "complex": False}
    problem = problems.problem(kind, 4, (2, 6, 2), 1, **fixed, operator="pairs", zeros=False)
    marks = {name: place.put(each) for name, each in problem.marks.items()}
    inputs = [place.put(each).requires_grad_() for each in problem.inputs]
    return lambda *arrays: problem.call(torch, marks, *arrays), inputs


@pytest.mark.parametrize("kind", [*problems.CUMULATIVE, "linear_recurrence"])
def test_batched_forward_and_second_derivatives(torch_place, kind):
    function, inputs = problem_of(kind, torch_place)
    options = {"fast_mode": True, "check_batched_grad": True}
    assert torch.autograd.gradcheck(
        function, inputs, check_forward_ad=True, check_batched_forward_grad=True, **options
    )
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, **options)


@pytest.mark.parametrize("kind", ["cumprod", "linear_recurrence", "associative_scan"])
def test_opcheck_of_every_call_in_a_step(torch_place, kind):
    function, inputs = problem_of(kind, torch_place)
    calls = []

    class Noting(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), options=None):
            if operator is torch.ops.upsweep.run.default:
                calls.append(arguments)
            return operator(*arguments, **(options or {}))

    with Noting():
        sum(each.sum() for each in function(*inputs)).backward()
    assert len(calls) >= 2
    for text, arrays in calls:
        has_gradients = "AssociativeGradient" not in text
        arrays = [
            x.detach().requires_grad_(has_gradients and x.is_floating_point()) for x in arrays
        ]
        checks = torch.library.opcheck(torch.ops.upsweep.run, (text, arrays))
        assert set(checks.values()) == {"SUCCESS"}


def test_an_operators_second_derivative_is_refused(torch_place):
    function, inputs = problem_of("associative_scan", torch_place)
    (first,) = torch.autograd.grad(function(*inputs)[1].sum(), inputs[1], create_graph=True)
    with pytest.raises(NotImplementedError, match="has no derivatives"):
        first.sum().backward()


def test_out_keeps_the_graph(random):
    x = random(4)
    out = torch.empty_like(x)
    assert upsweep.cumsum(x, out=out) is out
    assert torch.autograd.grad(out.sum(), x)[0].tolist() == [4, 3, 2, 1]


def test_gradients_have_their_inputs_types(random):
    a, b, initial = random(5, dtype=torch.bfloat16), random(5, dtype=torch.bfloat16), random()
    h = operators.linear_recurrence(a, b, initial=initial)
    operators.cumsum(h, dtype=torch.float32).sum().backward()
    assert [each.grad.dtype for each in (a, b, initial)] == [a.dtype, b.dtype, initial.dtype]
    assert b.grad[-1] == 1


def test_training_under_compile(random, torch_place):
    def loss(a, b, flags):
        h = operators.linear_recurrence(a.sigmoid(), b.transpose(0, 1), 0, initial=0.5)
        h = operators.linear_recurrence(0.9, h, reverse=True)
        return operators.cumsum(h.flatten(), flags=flags).square().mean()

    # Inductor would spend a minute compiling C++ for the CPU.
    backend = "inductor" if torch_place.on_gpu else "aot_eager"
    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend=backend)
    for length in (6, 9):
        a, b = random(4), random(4, length)
        flags = torch.arange(4 * length, device=a.device) % 5 == 0
        results = [function(a, b, flags) for function in (loss, compiled)]
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(each, (a, b)) for each in results))


def test_operators_name_bad_arguments(random):
    with pytest.raises(ValueError, match="^axis must be given"):
        operators.cumsum(random(2, 2))
    with pytest.raises(TypeError, match="^axis must be an integer"):
        operators.cumsum(random(2), 0.5)
    with pytest.raises(TypeError, match="^offsets must be an array"):
        operators.cumsum(random(2), offsets=[0, 2])
    with pytest.raises(ValueError, match="^initial is 1000"):
        operators.linear_recurrence(0.5, random(2), initial=10**400)
    assert operators.linear_recurrence(1, random(1), initial=2**70).item() == 2**70
    with pytest.raises(TypeError, match="^a must be an array"):
        operators.linear_recurrence(None, random(2))


def test_writing_out_is_seen_by_autograd(random):
    saved = random(3).detach()
    product = (random(3) * saved).sum()
    upsweep.cumsum(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def test_a_repeated_call_is_not_taken_for_another(torch_place):
    x = torch_place.put(np.array([[1, 2], [3, 4]], "f2"))
    pairs = torch_place.put(np.array([1 + 1j, 2 + 2j], "c8"))
    for _ in range(2):
        assert upsweep.cumsum(x, 1).tolist() == [[1, 3], [3, 7]]
        assert upsweep.cumsum(x + 1, 1).tolist() == [[2, 5], [4, 9]]
        assert upsweep.cumsum(x.T, 1).tolist() == [[1, 4], [2, 6]]
        assert upsweep.cumsum(x, 1, reverse=True).tolist() == [[3, 2], [7, 4]]
        assert upsweep.cumsum(x, 1, dtype=torch.int8).dtype == torch.int8
        assert upsweep.cumsum(x > 1, 1).tolist() == [[0, 1], [1, 2]]
        assert upsweep.cumsum(pairs)[1] == upsweep.cumsum(pairs.conj())[1].conj()
        assert upsweep.cumsum(pairs.imag)[1] == -upsweep.cumsum(pairs.conj().imag)[1]
        with torch.autocast(torch_place.device):
            assert upsweep.cumsum(x, 1).dtype == x.cumsum(1).dtype
    with pytest.raises(TypeError, match="^axis must be an integer"):
        upsweep.cumsum(x, True)
    assert upsweep.cumsum(x.clone().requires_grad_(), 1).requires_grad
    assert torch.vmap(lambda item: upsweep.cumsum(item, 1))(x[None]).tolist() == [[[1, 3], [3, 7]]]
    traced = make_fx(lambda item: upsweep.cumsum(item, 1), pre_dispatch=True)(x)
    assert traced(2 * x).tolist() == [[2, 6], [6, 14]]
    for zero in (0.0, -0.0, 0.0):
        is_negative = upsweep.linear_recurrence(1, x * -0.0, 1, initial=zero).signbit().any()
        assert is_negative == np.signbit(zero)


def test_a_repeated_training_step_has_its_own_gradients(random):
    """The later steps of each kind skip the checks, forwards and backwards."""
    for turn in range(9):
        a, b, initial, dh = random(3, 5), random(3, 5), random(3), random(3, 5).detach()
        inputs = [(a, b, initial), (b,), (a, initial)][turn % 3]
        a, b, initial = (x.requires_grad_(any(x is y for y in inputs)) for x in (a, b, initial))
        states = [initial]
        for t in range(5):
            states.append(a[:, t] * states[-1] + b[:, t])
        results = upsweep.linear_recurrence(a, b, initial=initial), torch.stack(states[1:], 1)
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(each, inputs, dh) for each in results))


def test_a_repeated_operator_has_its_own_numbers(random):
    for weight, start in [(0.5, 1.0), (0.5, 1.0), (0.25, 1.0), (0.25, 3.0), (0.25, 3.0)] * 2:
        x, scale = random(3, 5), random()

        def fn(p, q, weight=weight, scale=scale):
            return p + q + weight * scale

        found = upsweep.associative_scan(fn, x, 1, initial=start)
        results = found, start + (x + weight * scale).cumsum(1)
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(y.sum(), (x, scale)) for y in results))


@pytest.mark.parametrize("a_shape", [(8, 512, 256), (256,)], ids=["whole", "channel"])
@pytest.mark.parametrize("marking", ["offsets", "flags"])
def test_a_step_allocates_only_its_results(marking, a_shape):
    place_named("torch-gpu")
    a, b, dh = (torch.rand(x, device="cuda").float() for x in (a_shape, *[(8, 512, 256)] * 2))
    marks = {marking: torch.arange(512, device="cuda") % 100 == 0}
    marks = marks if marking == "flags" else {marking: marks[marking].nonzero()[:, 0]}
    inputs, found = (a.requires_grad_(), b.requires_grad_()), []
    for _ in range(2):
        torch.cuda.reset_peak_memory_stats()
        held = torch.cuda.memory_allocated()
        found += torch.autograd.grad(upsweep.linear_recurrence(a, b, 1, **marks), inputs, dh)
        assert torch.cuda.max_memory_allocated() - held <= a.nbytes + 2.05 * b.nbytes
    assert all(map(torch.equal, found[:2], found[2:]))


SLOPES = [
    "x / y + x % y + x.fmod(y) + x**y + (-x).abs() + x.hypot(y) + x.atan2(y) + x.copysign(-y)",
    "x.sqrt() + x.exp2() + x.expm1() + x.log() + x.log2() + x.log10() + x.log1p() + x.floor()",
    "x.sin() + x.cos() * y.tan() + x.asin() + 2 * x.acos() + x.atan() + x.erf() + 2 * x.erfc()",
    "x.sinh() + x.cosh() + x.tanh() + x.asinh() + (x + 1).acosh() + x.atanh() + x.detach() * y",
    "x.minimum(y) + x.sigmoid() + torch.where(x > 2, (x - 2).sqrt().detach(), y) + x.logaddexp(y)",
    "(z := torch.complex(x, y)).abs() + (z.exp() / z.log() * z.conj() ** 3).imag + z.angle()",
]


def test_the_slopes_of_each_function_are_pytorchs_own(torch_place):
    """Two steps of a scan apply `fn` once. The first array has the operands."""
    items = torch_place.put(np.random.default_rng(0).uniform(0.1, 0.9, (2, 50))).requires_grad_()

    def evaluated(x, y):
        return [eval(each, {"torch": torch}, {"x": x, "y": y}) for each in SLOPES]

    elems = [items, *[torch.zeros_like(items)] * len(SLOPES)]
    _, *found = upsweep.associative_scan(
        lambda x, y: [y[0], *evaluated(x[0], y[0])], elems, 0, sequential=True
    )
    arriving = [each.expand(50) for each in torch_place.put(np.arange(1.0, 7))]
    results = [each[1] for each in found], evaluated(*items)
    torch.testing.assert_close(*(torch.autograd.grad(each, items, arriving) for each in results))


def test_lazily_negated_tensors(torch_place):
    negated = torch.tensor([1j, 2j], device=torch_place.device).conj().imag
    assert upsweep.cumsum(negated).tolist() == [-1, -3]
    assert upsweep.cumsum(torch_place.put([1j, 2j]).conj()).tolist() == [-1j, -3j]
    if not torch_place.on_gpu:
        assert upsweep.linear_recurrence(negated, np.ones(2)).tolist() == [1, -1]


def test_compiled_calls_take_changing_numbers(torch_place):
    def function(x, a, axis):
        sums = operators.cumsum(x, axis, offsets=(x > 1).nonzero()[:, 0])
        return operators.linear_recurrence(a, sums, axis, initial=a)

    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    x = torch_place.put([1.0, 2.0, 1.0]).requires_grad_()
    for a, axis in [(0.5, 0), (0.25, -1), (2, 0), (3, 0)]:
        results = compiled(x, a, axis), function(x, a, axis)
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(each.sum(), x) for each in results))


def test_numpy_integers_are_integers(torch_place):
    two = np.int64(2)
    h = operators.linear_recurrence(two, torch_place.put([1, 1]), two - 2, initial=two)
    assert (h.dtype, h.tolist()) == (torch.int64, [5, 11])


def test_integers_become_the_default_float(torch_place):
    torch.set_default_dtype(torch.float32)
    try:
        assert upsweep.logcumsumexp(torch_place.put([1])).dtype == torch.float32
    finally:
        torch.set_default_dtype(torch.float64)


def test_no_grad_holds_in_fn(random):
    def step(earlier, later):
        with torch.no_grad():
            scale = earlier.clone()
        return scale * later

    x = random(3)
    (found,) = torch.autograd.grad(upsweep.associative_scan(step, x, sequential=True).sum(), x)
    torch.testing.assert_close(found, upsweep.cumprod(x.detach(), exclusive=True))


@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_backward_pass_in_fn_is_never_dropped_unseen(random, is_compiled):
    class Rounding(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.round())
        backward = staticmethod(lambda ctx, gradient: gradient)

    def scan(x):
        return upsweep.associative_scan(lambda a, b: Rounding.apply(a) + b, x, sequential=True)

    scan = torch.compile(scan, backend="aot_eager") if is_compiled else scan
    assert scan(torch.full_like(random(3), 1.25)).tolist() == [1.25, 2.25, 3.25]
    with pytest.raises(Exception, match="calls a torch.autograd.Function"):
        scan(random(3)).sum().backward()


def test_keys_have_no_gradient(random):
    assert not upsweep.cumsum(random(4).detach(), keys=random(4)).requires_grad


def test_out_may_be_an_input_that_the_gradient_needs(torch_place):
    x = torch_place.put([2.0, 3.0, 5.0]).requires_grad_()
    own = x * 1
    assert torch.autograd.grad(upsweep.cumprod(own, out=own).sum(), x)[0].tolist() == [19, 12, 6]


def test_a_value_in_fn_may_have_more_axes_than_the_items(torch_place):
    weight = torch_place.put([[2.0]]).requires_grad_()
    products = upsweep.associative_scan(lambda a, b: a * b * weight, torch_place.put([3.0, 5.0]))
    assert torch.autograd.grad(products.sum(), weight)[0].tolist() == [[15]]


def test_products_in_float16_may_overflow_where_their_gradient_does_not(torch_place):
    x = torch_place.put(np.array([256, 512, 2**-6, 2**-6], "f2")).requires_grad_()
    assert torch.autograd.grad(upsweep.cumprod(x)[-1], x)[0].tolist() == [1 / 8, 1 / 16, 2048, 2048]
