// A scan that can run again and again, and whose every run is checked on the device.
#pragma once

#include <cstring>
#include <functional>
#include <string>

#include <upsweep/gpu.cuh>

#include "support/cuda_stream.hpp"

namespace soak {

namespace simt = upsweep::detail::simt;
using word = std::uint32_t;
using device_memory = std::shared_ptr<unsigned char>;

inline constexpr word poison = 0xa5a5a5a5;
inline constexpr int guard_words = 64;

template <class T>
device_memory on_device(const std::vector<T>& items) {
  device_memory memory = test::allocate(items.size() * sizeof(T));
  test::copy_bytes(memory.get(), items.data(), items.size() * sizeof(T));
  return memory;
}

template <class T>
T* as(const device_memory& memory) {
  return reinterpret_cast<T*>(memory.get());
}

/// The items between two guards.
template <class T>
std::vector<word> guarded(const std::vector<T>& items) {
  const std::size_t bytes = items.size() * sizeof(T);
  std::vector<word> words((bytes + sizeof(word) - 1) / sizeof(word) + 2 * guard_words, poison);
  std::memcpy(&words[guard_words], items.data(), bytes);
  return words;
}

struct tally {
  unsigned checks;
  unsigned wrong_words;
};

/// Two inputs take turns, so that nothing left by one run is right for the next. They change
/// places on the device, and so also between the replays of a graph.
struct arrays {
  word* in;
  word* next_in;
  word* out;
  word* expected;
  word* next_expected;
  std::size_t in_words;
  std::size_t out_words;
  tally* found;
};

UPSWEEP_DEVICE void exchange(word& left, word& right) {
  const word held = left;
  left = right;
  right = held;
}

inline constexpr int checking_threads = 256;

template <class Arrays>
UPSWEEP_KERNEL(checking_threads, 1)
void check_and_renew(Arrays all) {
  const std::size_t first = simt::block_index() * checking_threads + simt::thread_index();
  const std::size_t stride = simt::block_count() * checking_threads;
  for (std::size_t i = first; i < all.out_words; i += stride) {
    if (all.out[i] != all.expected[i]) test::count_up(&all.found->wrong_words);
    all.out[i] = poison;
    exchange(all.expected[i], all.next_expected[i]);
  }
  for (std::size_t i = first; i < all.in_words; i += stride) exchange(all.in[i], all.next_in[i]);
  if (first == 0) test::count_up(&all.found->checks);
}

/// Guarded images of an input, and of the output that it must give.
struct example {
  std::vector<word> in;
  std::vector<word> out;
};

class problem {
 public:
  /// Takes the gpu, its stream, and the first items of the input and the output.
  using call = std::function<void(const upsweep::gpu&, cudaStream_t, const void*, void*)>;

  problem(std::string name, std::size_t scratch_bytes, call scan)
      : name_(std::move(name)), scratch_bytes_(scratch_bytes), scan_(std::move(scan)) {}

  const std::string& name() const { return name_; }
  std::size_t scratch_bytes() const { return scratch_bytes_; }

  void load(const std::function<example()>& draw) {
    const example first = draw();
    const example second = draw();
    const auto keep = [&](const std::vector<word>& words) {
      return as<word>(memory_.emplace_back(on_device(words)));
    };
    arrays_ = {keep(first.in),
               keep(second.in),
               keep(std::vector<word>(first.out.size(), poison)),
               keep(first.out),
               keep(second.out),
               first.in.size(),
               first.out.size(),
               reinterpret_cast<tally*>(keep({0, 0}))};
  }

  /// The guarded output of one run on its own, for an output of `out_words` words.
  std::vector<word> result_of(const std::vector<word>& in, std::size_t out_words) const {
    std::vector<word> out(out_words, poison);
    const device_memory input = on_device(in);
    const device_memory output = on_device(out);
    test::stream queue;
    upsweep::gpu gpu{queue.get()};
    scan_(gpu, queue.get(), as<word>(input) + guard_words, as<word>(output) + guard_words);
    gpu.synchronize();
    test::copy_bytes(out.data(), output.get(), out_words * sizeof(word));
    return out;
  }

  void scan_and_check(const upsweep::gpu& gpu, cudaStream_t stream) const {
    scan_(gpu, stream, arrays_.in + guard_words, arrays_.out + guard_words);
    const std::size_t words = std::max(arrays_.in_words, arrays_.out_words);
    const auto blocks = static_cast<unsigned>(std::min<std::size_t>(words / 512 + 1, 1024));
    simt::launch(&check_and_renew<arrays>, blocks, checking_threads, 0, stream, arrays_);
  }

  /// Of every run so far. Its stream must be idle.
  tally found() const {
    tally copy{};
    test::copy_bytes(&copy, arrays_.found, sizeof copy);
    return copy;
  }

 private:
  std::string name_;
  std::size_t scratch_bytes_;
  call scan_;
  std::vector<device_memory> memory_;
  arrays arrays_{};
};

}  // namespace soak
