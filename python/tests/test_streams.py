"""Order on the current stream, graphs and memory. All of these need a GPU."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest

import upsweep
from places import place_named

N = 3_000_017
SECOND = 2_000_000_000


class TorchStreams:
    def __init__(self, torch):
        self.torch, self.stream = torch, torch.cuda.Stream()

    def side(self):
        self.torch.cuda.synchronize()
        return self.torch.cuda.stream(self.stream)

    def stall(self, cycles):
        """Returns a function that tells whether the stall is over."""
        self.torch.cuda._sleep(cycles)
        return self.torch.cuda.current_stream().record_event().query

    def captured(self, work):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            work()
        return graph.replay


class CuPyStreams:
    def __init__(self, cupy):
        self.cupy, self.stream = cupy, cupy.cuda.Stream(non_blocking=True)

    def side(self):
        self.cupy.cuda.Device().synchronize()
        return self.stream

    def stall(self, cycles):
        source = """extern "C" __global__ void stall(long long cycles) {
            for (long long start = clock64(); clock64() - start < cycles;) {} }"""
        self.cupy.RawKernel(source, "stall")((1,), (1,), (np.int64(cycles),))
        event = self.cupy.cuda.get_current_stream().record()
        return lambda: event.done

    def captured(self, work):
        with self.side():
            self.stream.begin_capture()
            work()
            return self.stream.end_capture().launch


def streams_of(place):
    return (TorchStreams if place.module.__name__ == "torch" else CuPyStreams)(place.module)


def every_kind_of_call(x, marks):
    """With ones for `x`, each result ends in N - 2."""
    return [
        upsweep.cumsum(x[2:]),
        upsweep.cumsum(x[2:], include_initial=True, dtype="float64"),
        upsweep.cumsum(x, offsets=marks["offsets"]),
        upsweep.cumsum(x, keys=marks["keys"]),
        upsweep.linear_recurrence(x[3:], x[3:], initial=1),
        upsweep.linear_recurrence(1, x[3:], initial=x[0]),
        upsweep.associative_scan(lambda earlier, later: earlier + x[0] * later, x[2:]),
    ]


@pytest.fixture
def marks(stream_place):
    return {"offsets": stream_place.put([0, 2, N]), "keys": stream_place.put(np.arange(N) < 2)}


@pytest.mark.parametrize("is_side", [False, True])
def test_calls_follow_the_current_stream_and_never_wait(stream_place, marks, is_side):
    streams, x = streams_of(stream_place), stream_place.put(np.zeros(N, "f4"))

    def has_waited():
        is_over = streams.stall(SECOND // 4)
        x[...] = 1
        results = every_kind_of_call(x, marks)
        x[...] = 0
        was_over = is_over()
        assert [stream_place.get(each)[-1] for each in results] == [N - 2] * len(results)
        return was_over

    with streams.side() if is_side else nullcontext():
        # Loading a kernel may wait, and so may the first allocation on a stream.
        has_waited()
        assert not has_waited()


def test_graphs_replay_on_new_data(stream_place, marks):
    place = stream_place
    x, whole, cut = (place.put(np.zeros(N, "f4")) for _ in range(3))
    states = []

    def work():
        upsweep.cumsum(x, out=whole)
        upsweep.cumsum(x, keys=marks["keys"], out=cut)
        states.append(upsweep.linear_recurrence(1, x))

    replay = streams_of(place).captured(work)
    for value in (1, 3, 2):
        x[...] = value
        replay()
        upsweep.cumsum(x, offsets=marks["offsets"])
        lasts = [place.get(each)[-1] for each in (whole, cut, *states)]
        assert lasts == [value * N, value * (N - 2), value * N]


def test_a_thread_that_has_not_used_cuda():
    place = place_named("torch-gpu")
    x, out = place.put(np.ones(N, "i8")), place.put(np.zeros(N, "i8"))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(upsweep.cumsum, x, out=out).result()
    assert out[-1] == N


def test_threads_with_their_own_streams(stream_place):
    def scan_repeatedly(thread):
        x = stream_place.put(np.full(100_000 * thread, thread))
        with streams_of(stream_place).side():
            results = [upsweep.cumsum(x) for _ in range(50)]
            return {stream_place.get(each[-1:]).item() for each in results}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scan_repeatedly, range(1, 5))) == [
            {100_000 * thread**2} for thread in range(1, 5)
        ]


def test_streams_that_come_and_go():
    """Each stream leaves memory in CuPy's pool, so it runs in a process apart."""
    place_named("cupy-gpu")
    source = f"""if True:
        import cupy, upsweep
        x, outs = cupy.ones({N}, "i4"), cupy.zeros((100, {N}), "i4")
        cupy.cuda.Device().synchronize()
        for out in outs:
            with cupy.cuda.Stream(non_blocking=True):
                upsweep.cumsum(x, out=out)
        cupy.cuda.Device().synchronize()
        assert (outs == cupy.arange(1, {N} + 1)).all()"""
    assert subprocess.run([sys.executable, "-c", source], timeout=120).returncode == 0


def test_threads_that_share_a_stream(stream_place):
    def scan_repeatedly(thread):
        sizes = range(50_000 + thread, 2_000_000, 50_000)
        return all(upsweep.cumsum(x[:size])[-1] == size for size in sizes)

    x = stream_place.put(np.ones(N, "i8"))
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(scan_repeatedly, range(4)))


def test_marks_of_another_library_are_waited_for():
    torch, cupy = place_named("torch-gpu"), place_named("cupy-gpu")
    x, flags = torch.put([1] * 4), cupy.put([0] * 4)
    with streams_of(torch).side(), streams_of(cupy).side():
        streams_of(cupy).stall(SECOND // 10)
        flags[2] = 1
        assert upsweep.cumsum(x, flags=flags).tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize("names", [("torch-gpu", "cupy-gpu"), ("cupy-gpu", "torch-gpu")], ids=str)
def test_an_input_of_another_library_may_be_overwritten_at_once(names):
    place, other = map(place_named, names)
    x, flags, a = place.put([1] * 4), other.put([0] * 4), other.put([0] * 4)
    streams, other_streams = streams_of(place), streams_of(other)
    with streams.side(), other_streams.side():
        # The first round loads kernels, which may wait.
        for _ in range(2):
            flags[...], a[...] = 0, 0
            streams.stall(SECOND // 10)
            sums = upsweep.cumsum(x, flags=flags)
            flags[...] = 1
            streams.stall(SECOND // 10)
            states = upsweep.linear_recurrence(a, x)
            a[...] = 1
            assert (sums.tolist(), states.tolist()) == ([1, 2, 3, 4], [1, 1, 1, 1])


def test_a_wider_initial_is_not_read_by_the_host(stream_place):
    streams = streams_of(stream_place)
    b, initial = stream_place.put(np.ones(3, "f4")), stream_place.put(np.array(2.0))

    def has_waited():
        is_over = streams.stall(SECOND // 4)
        states = upsweep.linear_recurrence(1, b, initial=initial)
        was_over = is_over()
        assert states.tolist() == [3, 4, 5]
        return was_over

    has_waited()
    assert not has_waited()


def test_common_views_are_not_copied():
    torch = place_named("torch-gpu").module
    x = torch.ones(64, 128, 256, dtype=torch.float32, device="cuda")
    for view, axis in [(x, 1), (x.permute(2, 0, 1), 0), (x[..., :128], 2), (x[::2, ::3], 0)]:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        sums = upsweep.cumsum(view, axis)
        assert torch.cuda.max_memory_allocated() - before <= 1.1 * sums.nbytes
        assert torch.equal(sums, view.cumsum(axis))
        del sums


def test_casts_broadcasts_and_segments_take_one_kernel():
    torch = place_named("torch-gpu").module
    x = torch.ones(8, 64, 512, dtype=torch.bfloat16, device="cuda")
    gates, offsets = x[0, 0].float(), torch.tensor([3, 40], device="cuda")
    for call in (
        lambda: upsweep.cumsum(x[..., ::2], 1, dtype=torch.float32, offsets=offsets),
        lambda: upsweep.cumsum(x, 1, include_initial=True),
        lambda: upsweep.cummax(x[:1].expand_as(x), 2, keys=x),
        lambda: upsweep.linear_recurrence(gates, x, 1, initial=gates),
    ):
        call()
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            call()
            torch.cuda.synchronize()
        on_gpu = [each.name for each in profile.events() if each.device_type.name == "CUDA"]
        assert [each for each in on_gpu if "Memset" not in each] == ["upsweep_scan"]


def test_a_segmented_call_leaves_another_threads_capture_alone():
    torch = place_named("torch-gpu").module
    x, ones = torch.ones(N, device="cuda"), torch.ones(4, device="cuda")
    offsets, stream = torch.tensor([0, 2, N], device="cuda"), torch.cuda.Stream()

    def scan():
        with torch.cuda.stream(stream):
            upsweep.cumsum(x, offsets=offsets, out=out)

    out, graph = torch.empty_like(x), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with ThreadPoolExecutor(1) as pool, torch.cuda.graph(graph):
        ones += 1
        pool.submit(scan).result()
    graph.replay()
    torch.cuda.synchronize()
    assert (ones.tolist(), out[-1].item()) == ([2] * 4, N - 2)


def test_scratch_comes_from_the_callers_allocator():
    """It fills the card, so it runs in a process apart."""
    place_named("torch-gpu")
    source = f"""if True:
        import pytest, torch, upsweep
        x = torch.ones({N}, device="cuda")
        offsets = torch.tensor([0, 2, {N}], device="cuda")
        upsweep.cumsum(x[:10], offsets=offsets[:2])
        upsweep.cumsum(x[:10])
        wide = torch.zeros(1 << 16, 1 << 15, device="cuda")
        upsweep.cumsum(wide[:4], 0)
        held, size = [], 1 << 40
        while size >= 512:
            try:
                held.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
            except torch.OutOfMemoryError:
                size //= 2
        with pytest.raises(torch.OutOfMemoryError):
            upsweep.cumsum(wide, 0, out=wide)
        held.clear()
        assert torch.cuda.mem_get_info()[0] < 64 << 20
        assert upsweep.cumsum(x)[-1].item() == {N}
        assert upsweep.cumsum(wide[:8192].fill_(1), 0)[-1, -1].item() == 8192
        assert upsweep.cumsum(x, offsets=offsets)[-1].item() == {N - 2}"""
    assert subprocess.run([sys.executable, "-c", source], timeout=120).returncode == 0


def test_more_items_than_32_bits_count():
    torch = place_named("torch-gpu").module
    n = 2**32 + 3
    ones = torch.ones(n, dtype=torch.uint8, device="cuda")
    offsets = torch.tensor([0, n - 2], device="cuda")
    for marks, expected in [({"keys": ones}, [0, 1, 2, 3]), ({"offsets": offsets}, [0, 1, 1, 2])]:
        assert upsweep.cumsum(ones, dtype=ones.dtype, **marks)[-4:].tolist() == expected
