// The item types that Python names, and the C++ types whose loops serve them.
#pragma once

#include <cstdint>
#include <type_traits>

#include <upsweep/core/options.hpp>

#include "items.hpp"

namespace upsweep::detail::python {

enum class item_kind { boolean, signed_integer, unsigned_integer, real, brain_real, complex };

struct item_type {
  item_kind kind;
  int bytes;

  bool is_integral() const { return kind <= item_kind::unsigned_integer; }
  std::uint64_t sign_bit() const {
    return kind == item_kind::signed_integer ? std::uint64_t{1} << (8 * bytes - 1) : 0;
  }
  /// Any byte but 0 is a true bool, and counts as 1.
  std::uint8_t highest_byte() const { return kind == item_kind::boolean ? 1 : 0xff; }
};

// A lane is the C++ type that stands for an item. Integers of one size share the unsigned one.

/// Calls `visit(type_tag<Lane>)`.
template <class Visit>
void visit_integer_lane(item_type type, Visit visit) {
  switch (type.bytes) {
    case 1: return visit(type_tag<std::uint8_t>{});
    case 2: return visit(type_tag<std::uint16_t>{});
    case 4: return visit(type_tag<std::uint32_t>{});
    default: return visit(type_tag<std::uint64_t>{});
  }
}

template <class Visit>
void visit_number_lane(item_type type, Visit visit) {
  if (type.is_integral()) return visit_integer_lane(type, visit);
  if (type.kind == item_kind::brain_real) return visit(type_tag<__nv_bfloat16>{});
  switch (type.bytes) {
    case 2: return visit(type_tag<__half>{});
    case 4: return visit(type_tag<float>{});
    default: return visit(type_tag<double>{});
  }
}

template <class Visit>
void visit_lane(item_type type, Visit visit) {
  if (type.kind != item_kind::complex) return visit_number_lane(type, visit);
  type.bytes == 8 ? visit(type_tag<complex<float>>{}) : visit(type_tag<complex<double>>{});
}

/// Takes a bool or an integer from its lane to Wide, an unsigned type that is no narrower.
template <class Wide>
class extend_to {
 public:
  explicit extend_to(item_type type)
      : sign_bit_(static_cast<Wide>(type.sign_bit())), highest_byte_(type.highest_byte()) {}

  template <class Lane>
  Wide operator()(Lane lane) const {
    if constexpr (sizeof lane == 1) lane = min_of(lane, highest_byte_);
    if constexpr (sizeof lane == sizeof(Wide)) {
      return lane;
    } else {
      return (lane ^ sign_bit_) - sign_bit_;
    }
  }

 private:
  Wide sign_bit_;
  std::uint8_t highest_byte_;
};

}  // namespace upsweep::detail::python
