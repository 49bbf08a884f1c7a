// Offsets, flags and keys of any type and stride, read where the scan runs.
#pragma once

#include <upsweep/core/numbers.hpp>

#include "calls.hpp"

namespace upsweep::python {

/// The bits that say which items start a segment come in words of this many.
inline constexpr int word_bits = 32;

inline index_t head_words(index_t items) { return detail::divide_up<index_t>(items, word_bits); }

template <class Lane>
class strided_items {
 public:
  explicit strided_items(const view& array)
      : items_(reinterpret_cast<const Lane*>(array.data)), stride_(array.dimensions[0].stride) {}

  UPSWEEP_HOST_DEVICE state_for<Lane> operator[](index_t i) const {
    return detail::convert_number<state_for<Lane>>(items_[i * stride_]);
  }

 private:
  const Lane* items_;
  index_t stride_;
};

template <class Lane>
struct offset_reader {
  strided_items<Lane> offsets;
  extend_to<std::uint64_t> extend;

  UPSWEEP_HOST_DEVICE index_t operator()(index_t i) const {
    return static_cast<index_t>(extend(offsets[i]));
  }
};

template <class Lane>
struct is_flagged {
  strided_items<Lane> flags;

  UPSWEEP_HOST_DEVICE bool operator()(index_t i) const { return flags[i] != 0; }
};

template <class Lane>
struct is_new_key {
  strided_items<Lane> keys;
  std::uint8_t highest_byte;

  UPSWEEP_HOST_DEVICE state_for<Lane> key(index_t i) const {
    if constexpr (sizeof(Lane) == 1) {
      return detail::min_of(keys[i], highest_byte);
    } else {
      return keys[i];
    }
  }

  UPSWEEP_HOST_DEVICE bool operator()(index_t i) const { return key(i) != key(i > 0 ? i - 1 : 0); }
};

/// Calls `visit(offset_at)`.
template <class Visit>
void visit_offsets(const view& offsets, Visit visit) {
  visit_integer_lane(offsets.type, [&](auto tag) {
    using lane = typename decltype(tag)::type;
    visit(
        offset_reader<lane>{strided_items<lane>(offsets), extend_to<std::uint64_t>(offsets.type)});
  });
}

/// For flags or keys: calls `visit(is_head)`.
template <class Place, class Visit>
void visit_head_test(segment_marks marks, Visit visit) {
  const view& array = *marks.array;
  if (marks.kind == marking::flags) {
    return visit_integer_lane(array.type, [&](auto tag) {
      using lane = typename decltype(tag)::type;
      visit(is_flagged<lane>{strided_items<lane>(array)});
    });
  }
  visit_lane<Place>(array.type, [&](auto tag) {
    using lane = typename decltype(tag)::type;
    visit(is_new_key<lane>{strided_items<lane>(array), array.type.highest_byte()});
  });
}

}  // namespace upsweep::python
