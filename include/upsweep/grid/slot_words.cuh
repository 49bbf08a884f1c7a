// A value on its way from one block to another. grid/look_back.cuh argues when it needs a fence.
#pragma once

#include <upsweep/core/words.hpp>
#include <upsweep/grid/tree.hpp>
#include <upsweep/simt/memory.cuh>
#include <upsweep/simt/threads.cuh>

namespace upsweep::detail {

/// Comes before a thread publishes, and after it has found what it was waiting for.
UPSWEEP_DEVICE void order_arrays(const tree& state) {
  if (state.orders_arrays) simt::fence_device();
}

template <class T>
UPSWEEP_DEVICE void publish(std::uint64_t* slot, std::uint32_t epoch, const box<T>& value,
                            int words_apart = 1) {
  const auto parts = detail::copy_bytes<words_for<T>>(value);
  for (int i = 0; i < words_for<T>::count; ++i) {
    simt::store_relaxed(slot + i * words_apart, std::uint64_t{epoch} << 32 | parts.at[i]);
  }
}

/// One reading of a slot. Looking at it is apart from taking it, so that many can be in flight.
template <class T>
class slot_reading {
 public:
  static constexpr int word_count = words_for<T>::count;

  UPSWEEP_DEVICE void take(const std::uint64_t* slot, int words_apart = 1) {
    for (int i = 0; i < word_count; ++i) words_[i] = simt::load_relaxed(slot + i * words_apart);
  }

  /// For a slot of the tree. Each load is a request to the L2 cache, however few bytes it wants.
  UPSWEEP_DEVICE void take_in_pairs(const std::uint64_t* slot) {
    if constexpr (word_count % 2 != 0 || word_count == 2) {
      take(slot);
    } else {
      for (int i = 0; i < word_count; i += 2)
        simt::load_relaxed(slot + i, words_[i], words_[i + 1]);
    }
  }

  UPSWEEP_DEVICE bool is_complete(std::uint32_t epoch) const {
    bool complete = true;
    for (const std::uint64_t word : words_) complete &= word >> 32 == epoch;
    return complete;
  }

  UPSWEEP_DEVICE box<T> value() const {
    words_for<T> parts;
    for (int i = 0; i < word_count; ++i) parts.at[i] = static_cast<std::uint32_t>(words_[i]);
    return detail::copy_bytes<box<T>>(parts);
  }

 private:
  std::uint64_t words_[word_count] = {};
};

template <class T>
UPSWEEP_DEVICE box<T> await_published(const std::uint64_t* slot, std::uint32_t epoch) {
  slot_reading<T> reading;
  do reading.take_in_pairs(slot);
  while (!reading.is_complete(epoch));
  return reading.value();
}

/// The same for a whole warp, in which each lane that `wants` one waits for a slot of its own.
/// Lanes that left the loop at different times would stay apart, even after `sync_warp`. They would
/// then take turns at all that follows, and shuffle slowly.
template <class T>
UPSWEEP_DEVICE box<T> await_together(const std::uint64_t* slot, std::uint32_t epoch, bool wants) {
  slot_reading<T> reading;
  do {
    if (wants) reading.take_in_pairs(slot);
    wants = wants && !reading.is_complete(epoch);
  } while (simt::ballot(~0U, wants) != 0);
  return reading.value();
}

}  // namespace upsweep::detail
