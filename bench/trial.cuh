// Builds a trial: random input, and an exact check of any output.
//
// Real inputs are small whole numbers of either sign, so no partial sum rounds and every grouping
// gives the same bits. The right answer is a scan in the accumulator's type, proved on the device
// item by item: each must be the one before it combined with its input.
#pragma once

#include "cases.cuh"
#include "random.cuh"

namespace bench {

template <class T>
std::shared_ptr<T> upload(const std::vector<T>& host) {
  const auto memory = device_array<T>(host.size());
  check(cudaMemcpyAsync(memory.get(), host.data(), host.size() * sizeof(T), cudaMemcpyDefault,
                        stream()));
  check(cudaStreamSynchronize(stream()));
  return memory;
}

/// A copy that reads and writes this many bytes in all.
inline action copy_moving(std::size_t bytes) {
  const auto from = random_array<std::uint64_t>(bytes / 16 + 1);
  const auto to = device_array<char>(bytes / 2);
  return [=] {
    check(cudaMemcpyAsync(to.get(), from.get(), bytes / 2, cudaMemcpyDeviceToDevice, stream()));
  };
}

/// A trial's `verify`, for an output of `count` items and a test of each.
template <class T, class Test>
auto verifier(const std::shared_ptr<T>& output, std::int64_t count, Test is_right) {
  return [=](const std::string& who, const action& run) {
    check(cudaMemsetAsync(output.get(), 0xa5, count * sizeof(T), stream()));
    run();
    require_for_all(count, who, is_right);
  };
}

struct unchanged {
  template <class T>
  __host__ __device__ T operator()(T item) const {
    return item;
  }
};

/// What a case computes.
template <class T, class Op = upsweep::plus, class Transform = unchanged>
struct problem {
  using accumulator = upsweep::accumulator_t<T, T>;

  shape size;
  bool reverse = false;
  bool reduce = false;
  /// Items by which the output is moved off its alignment.
  int shift = 0;

  /// `scan(gpu, in, out)` is Upsweep's call, and `rivals(in, out, size)` gives the peers.
  template <class Scan>
  trial prepare(Scan scan, peers (*rivals)(const T*, T*, shape)) const {
    const std::size_t bytes = size.items() * sizeof(T);
    const auto input = random_array<T>(size.items());
    const auto output = device_array<T>(size.items() + shift);
    const auto answer = device_array<accumulator>(size.items());
    T* const in = input.get();
    T* const out = output.get() + shift;
    solve(in, answer.get());

    const std::size_t moved = bytes + (reduce ? size.height * sizeof(T) : bytes);
    return {[=](upsweep::gpu& gpu) { scan(gpu, in, out); }, rivals(in, out, size),
            [=] {
              check(cudaMemcpyAsync(output.get(), input.get(), moved / 2, cudaMemcpyDeviceToDevice,
                                    stream()));
            },
            [=, *this](const std::string& who, const action& run) {
              check(cudaMemsetAsync(out, 0xa5, bytes, stream()));
              run();
              compare(who, out, answer.get());
            }};
  }

  void solve(T* in, accumulator* answer) const {
    upsweep::gpu gpu{stream()};
    const upsweep::rows lines{size.height, size.width};
    const auto transform = upsweep::transform(Transform{});
    if (reverse) {
      upsweep::inclusive_scan(gpu, in, answer, lines, Op{}, transform, upsweep::reverse);
    } else {
      upsweep::inclusive_scan(gpu, in, answer, lines, Op{}, transform);
    }
    const std::int64_t width = size.width;
    const std::int64_t head = reverse ? width - 1 : 0;
    const std::int64_t back = reverse ? 1 : -1;
    require_for_all(size.items(), "the answer", [=] __device__(std::int64_t i) {
      const auto item = static_cast<accumulator>(Transform{}(in[i]));
      return answer[i] == (i % width == head ? item : Op{}(answer[i + back], item));
    });
  }

  void compare(const std::string& who, const T* out, const accumulator* answer) const {
    const std::int64_t stride = reduce ? size.width : 1;
    require_for_all(size.items() / stride, who, [=] __device__(std::int64_t i) {
      return out[i] == static_cast<T>(answer[(i + 1) * stride - 1]);
    });
  }
};

}  // namespace bench
