// The ways to do a case of the layout SWEEP_FORM with CUB's scans. Keys, offsets and addresses are
// computed rather than stored, so CUB moves no more bytes than Upsweep. Only a version with no
// segmented scan does, since it gets flags in place of offsets.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_scan.cuh>
#if __has_include(<cub/device/device_segmented_scan.cuh>)
#include <cub/device/device_segmented_scan.cuh>
#define BENCH_HAS_SEGMENTED_SCAN
#endif

#include "answers.cuh"

namespace bench::sweep {

template <class Function>
auto computed(Function function) {
  return thrust::make_transform_iterator(thrust::make_counting_iterator(0U), function);
}

/// Visits the lines one after another.
template <bool AlongRows>
struct offset_in_lines {
  unsigned length;
  unsigned inner;
  unsigned pitch;

  __host__ __device__ unsigned operator()(unsigned position) const {
    const unsigned line = position / length;
    if (AlongRows) return line * pitch + position % length;
    return (line / inner * length + position % length) * pitch + line % inner;
  }
};

struct row_edge {
  int first;
  int pitch;
  __host__ __device__ int operator()(unsigned row) const {
    return first + static_cast<int>(row) * pitch;
  }
};

struct mirrored_offset {
  segments lines;
  __host__ __device__ int operator()(unsigned index) const {
    return lines.items - lines.offsets[lines.count - index];
  }
};

/// In reverse the flag that parts two items is the earlier one's.
template <bool Reverse>
struct flag_is_clear {
  __host__ __device__ bool operator()(std::uint8_t earlier, std::uint8_t later) const {
    return (Reverse ? earlier : later) == 0;
  }
};

template <class Kind>
class cub_ways {
 public:
  static peers all(const job& given) {
    const auto in = directed(static_cast<const typename Kind::item*>(given.in), given.span());
    const auto out = directed(static_cast<typename Kind::item*>(given.out), given.span());
    const segments lines = given.lines;
    if constexpr (Kind::layout == form::line) {
      return {line_by_line(in, out, given)};
    } else if constexpr (Kind::layout == form::rows) {
      return along_rows(in, out, given);
    } else if constexpr (Kind::layout == form::columns || Kind::layout == form::axis) {
      return {through_addresses<false>(in, out, given)};
    } else if constexpr (Kind::layout == form::keys) {
      return {by_key(in, out, given, directed(lines.keys, lines.items), cuda::std::equal_to<>{})};
#ifdef BENCH_HAS_SEGMENTED_SCAN
    } else if constexpr (Kind::layout == form::offsets && Kind::reverse) {
      const auto edges = computed(mirrored_offset{lines});
      return {segmented(in, out, edges, edges + 1, lines.count)};
    } else if constexpr (Kind::layout == form::offsets) {
      return {segmented(in, out, lines.offsets, lines.offsets + 1, lines.count)};
#endif
    } else {
      return {by_key(in, out, given, directed(lines.flags, lines.items),
                     flag_is_clear<Kind::reverse>{})};
    }
  }

 private:
  using op = standard_op<Kind>;

  template <class T>
  static auto directed(T* items, [[maybe_unused]] std::int64_t count) {
    if constexpr (Kind::reverse) {
      return thrust::make_reverse_iterator(items + count);
    } else {
      return items;
    }
  }

  template <class In, class Out>
  static peers along_rows(In in, Out out, const job& given) {
    // Beyond this many rows, a call for each has no chance.
    constexpr int most_calls = 256;
    peers ways{given.padding == 0 ? by_line_number(in, out, given)
                                  : through_addresses<true>(in, out, given)};
    if (given.size.outer <= most_calls) ways.push_back(line_by_line(in, out, given));
#ifdef BENCH_HAS_SEGMENTED_SCAN
    const auto pitch = static_cast<int>(given.pitch());
    ways.push_back(segmented(in, out, computed(row_edge{0, pitch}),
                             computed(row_edge{static_cast<int>(given.size.length), pitch}),
                             given.size.outer));
#endif
    return ways;
  }

  template <class In, class Out>
  static peer line_by_line(In in, Out out, const job& given) {
    return with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
      const auto n = static_cast<int>(given.size.length);
      for (std::int64_t first = 0; first < given.span(); first += given.pitch()) {
        if constexpr (Kind::exclusive) {
          check(cub::DeviceScan::ExclusiveScan(scratch, bytes, in + first, out + first, op{},
                                               Kind::init(), n, stream()));
        } else {
          check(cub::DeviceScan::InclusiveScan(scratch, bytes, in + first, out + first, op{}, n,
                                               stream()));
        }
      }
      return cudaSuccess;
    });
  }

  template <class In, class Out, class Keys, class Equal>
  static peer by_key(In in, Out out, const job& given, Keys keys, Equal equal) {
    const auto n = static_cast<int>(given.size.items());
    return with_scratch("CUB by key", [=](void* scratch, std::size_t& bytes) {
      if constexpr (Kind::exclusive) {
        return cub::DeviceScan::ExclusiveScanByKey(scratch, bytes, keys, in, out, op{},
                                                   Kind::init(), n, equal, stream());
      } else {
        return cub::DeviceScan::InclusiveScanByKey(scratch, bytes, keys, in, out, op{}, n, equal,
                                                   stream());
      }
    });
  }

  template <class In, class Out>
  static peer by_line_number(In in, Out out, const job& given) {
    return by_key(in, out, given, computed(line_of{static_cast<unsigned>(given.size.length)}),
                  cuda::std::equal_to<>{});
  }

  template <bool AlongRows, class In, class Out>
  static peer through_addresses(In in, Out out, const job& given) {
    const auto offsets = computed(offset_in_lines<AlongRows>{
        static_cast<unsigned>(given.size.length), static_cast<unsigned>(given.size.inner),
        static_cast<unsigned>(given.pitch())});
    return by_line_number(thrust::make_permutation_iterator(in, offsets),
                          thrust::make_permutation_iterator(out, offsets), given);
  }

#ifdef BENCH_HAS_SEGMENTED_SCAN
  template <class In, class Out, class Edges>
  static peer segmented(In in, Out out, Edges begins, Edges ends, std::int64_t count) {
    return with_scratch("CUB segmented", [=](void* scratch, std::size_t& bytes) {
      if constexpr (Kind::exclusive) {
        return cub::DeviceSegmentedScan::ExclusiveSegmentedScan(
            scratch, bytes, in, out, begins, ends, count, op{}, Kind::init(), stream());
      } else {
        return cub::DeviceSegmentedScan::InclusiveSegmentedScan(scratch, bytes, in, out, begins,
                                                                ends, count, op{}, stream());
      }
    });
  }
#endif
};

template <form Form>
std::vector<harness> harnesses() {
  return for_each_kind<Form>([](auto each) -> harness {
    using kind = decltype(each);
    const std::string name = std::string(kind::reverse ? "reverse " : "") +
                             (kind::exclusive ? "exclusive " : "") +
                             operation_names[static_cast<std::size_t>(kind::op)];
    return {
        name,
        sizeof(typename kind::item),
        alignof(typename kind::item),
        [](const job& given) { require_for_all(given.span(), "input", draws_input<kind>{given}); },
        [](const std::string& who, const job& given) {
          require_for_all(given.span(), who, is_right<kind>{given});
        },
        cub_ways<kind>::all};
  });
}

template std::vector<harness> harnesses<form::SWEEP_FORM>();

}  // namespace bench::sweep
