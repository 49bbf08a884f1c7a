// Upsweep's calls for the layout SWEEP_FORM.

#include <upsweep/gpu.cuh>

#include "job.cuh"

namespace bench::sweep {
namespace {

template <form Form>
auto layout_of(const job& given) {
  const auto [outer, length, inner] = given.size;
  if constexpr (Form == form::line) {
    return length;
  } else if constexpr (Form == form::rows) {
    return upsweep::rows{outer, length, given.pitch(), given.pitch()};
  } else if constexpr (Form == form::columns) {
    return upsweep::columns{length, inner, given.pitch(), given.pitch()};
  } else if constexpr (Form == form::axis) {
    return upsweep::axis{outer, length, inner};
  } else if constexpr (Form == form::offsets) {
    return upsweep::by_offsets(length, given.lines.offsets, given.lines.count);
  } else if constexpr (Form == form::flags) {
    return upsweep::by_flags(length, given.lines.flags);
  } else {
    return upsweep::by_keys(length, given.lines.keys);
  }
}

template <class Kind, class... Direction>
void scan(upsweep::gpu& gpu, const job& given, Direction... direction) {
  using op = typename Kind::template op_among<upsweep::plus, upsweep::multiplies, upsweep::minimum,
                                              upsweep::maximum, upsweep::bit_and, upsweep::bit_or,
                                              upsweep::bit_xor>;
  const auto* const in = static_cast<const typename Kind::item*>(given.in);
  auto* const out = static_cast<typename Kind::item*>(given.out);
  const auto layout = layout_of<Kind::layout>(given);
  if constexpr (Kind::exclusive) {
    upsweep::exclusive_scan(gpu, in, out, layout, op{}, upsweep::init(Kind::init()), direction...);
  } else {
    upsweep::inclusive_scan(gpu, in, out, layout, op{}, direction...);
  }
}

template <class Kind>
void scan_either_way(upsweep::gpu& gpu, const job& given) {
  if constexpr (Kind::reverse) {
    scan<Kind>(gpu, given, upsweep::reverse);
  } else {
    scan<Kind>(gpu, given);
  }
}

}  // namespace

template <form Form>
std::vector<scan_call> scans() {
  return for_each_kind<Form>(
      [](auto each) -> scan_call { return scan_either_way<decltype(each)>; });
}

template std::vector<scan_call> scans<form::SWEEP_FORM>();

}  // namespace bench::sweep
