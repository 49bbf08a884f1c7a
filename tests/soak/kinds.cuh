// The kinds of scan in the mix. Each poses a problem of about `n` items.
#pragma once

#include "examples.cuh"

namespace soak {

using upsweep::scratch_bytes;
using wide = std::uint64_t;

/// A word's low half is a scale and its high half a shift, so the order counts. Odd scales never
/// wipe out the past.
struct compose {
  TEST_CALLABLE wide operator()(wide first, wide then) const {
    const word scale = static_cast<word>(then) | 1;
    const word shift = scale * static_cast<word>(first >> 32) + static_cast<word>(then >> 32);
    return wide{shift} << 32 | (static_cast<word>(first) | 1) * scale;
  }
};

template <class T>
problem line_sum(std::int64_t n, random_bits& bits) {
  return pose<T, T>(std::is_integral_v<T> ? "integer sum" : "float sum", scratch_bytes<T>(n),
                    {{0, n}}, verb::inclusive, std::plus<>(), bits,
                    [n](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const T* in, T* out) {
                      upsweep::inclusive_scan(gpu, in, out, n);
                    });
}

inline problem reverse_maps(std::int64_t n, random_bits& bits) {
  return pose<wide, wide>(
      "reverse composition", scratch_bytes<wide>(n), {{0, n}}, verb::reverse_inclusive, compose{},
      bits, [n](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const wide* in, wide* out) {
        upsweep::inclusive_scan(gpu, in, out, n, compose{}, upsweep::reverse);
      });
}

inline problem widening_rows(std::int64_t n, random_bits& bits) {
  const auto width = static_cast<std::int64_t>(1 + bits() % (bits() % 2 == 0 ? 200 : n));
  const upsweep::rows shape{n / width + 1, width};
  return pose<std::uint8_t, wide>(
      "widening rows", scratch_bytes<wide>(shape), lines_of({shape.height, width, 1}),
      verb::exclusive, std::plus<>(), bits,
      [shape](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const std::uint8_t* in, wide* out) {
        upsweep::exclusive_scan(gpu, in, out, shape);
      });
}

inline problem double_columns(std::int64_t n, random_bits& bits) {
  const auto width = static_cast<std::int64_t>(2 + bits() % (bits() % 2 == 0 ? 8 : 300));
  const upsweep::columns shape{n / width + 1, width};
  return pose<double, double>(
      "columns of doubles", scratch_bytes<double>(shape), lines_of({1, shape.height, width}),
      verb::inclusive, std::plus<>(), bits,
      [shape](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const double* in, double* out) {
        upsweep::inclusive_scan(gpu, in, out, shape);
      });
}

/// Its strips are not aligned, so neighbouring blocks read the same bytes.
inline problem widening_columns(std::int64_t n, random_bits& bits) {
  const auto width = static_cast<std::int64_t>(3 + 2 * (bits() % 600));
  const upsweep::columns shape{n / width + 1, width};
  return pose<std::uint8_t, wide>(
      "widening columns", scratch_bytes<wide>(shape), lines_of({1, shape.height, width}),
      verb::inclusive, std::plus<>(), bits,
      [shape](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const std::uint8_t* in, wide* out) {
        upsweep::inclusive_scan(gpu, in, out, shape);
      });
}

inline problem recurrence_along_an_axis(std::int64_t n, random_bits& bits) {
  const upsweep::axis shape{3, n / 120 + 1, 40};
  return pose<word, word>(
      "recurrence", scratch_bytes<word>(shape), lines_of(shape), verb::inclusive,
      [](word state, word item) { return 3 * state + item; }, bits,
      [shape](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const word* in, word* out) {
        upsweep::linear_recurrence(gpu, word{3}, in, out, shape);
      });
}

/// Returns a function that gives the layout, and keeps its offsets alive.
inline auto offsets_layout(std::int64_t n, const std::vector<line>& segments) {
  std::vector<int> edges{0};
  for (const line& each : segments) edges.push_back(static_cast<int>(each.first + each.length));
  return [n, offsets = on_device(edges), count = segments.size()] {
    return upsweep::by_offsets(n, as<const int>(offsets), count);
  };
}

inline problem float_totals_by_offsets(std::int64_t n, random_bits& bits) {
  const std::vector<line> segments = random_segments(n, bits);
  const auto layout = offsets_layout(n, segments);
  return pose<float, float>(
      "totals by offsets", scratch_bytes<float>(layout()), segments, verb::reduce, std::plus<>(),
      bits,
      [layout](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const float* in, float* out) {
        upsweep::reduce(gpu, in, out, layout());
      });
}

/// The first nine tenths of its segments are empty.
inline problem expansion(std::int64_t n, random_bits& bits) {
  std::vector<line> segments = random_segments(n, bits);
  segments.insert(segments.begin(), 9 * segments.size(), line{0, 0});
  const auto layout = offsets_layout(n, segments);
  problem posed(
      "expansion to " + std::to_string(n) + " items", scratch_bytes<word>(layout()),
      [layout](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const void* in, void* out) {
        upsweep::expand(gpu, static_cast<const word*>(in), static_cast<word*>(out), layout());
      });
  posed.load([&] {
    const std::vector<word> values =
        random_items<word>(static_cast<std::int64_t>(segments.size()), bits);
    std::vector<word> items;
    for (std::size_t i = 0; i < values.size(); ++i) {
      items.insert(items.end(), segments[i].length, values[i]);
    }
    return example{guarded(values), guarded(items)};
  });
  return posed;
}

inline problem sums_by_flags(std::int64_t n, random_bits& bits) {
  const std::vector<line> segments = random_segments(n, bits);
  std::vector<std::uint8_t> heads(n);
  for (const line& each : segments) heads[each.first] = 1;
  const device_memory flags = on_device(heads);
  const auto layout = [n, flags] { return upsweep::by_flags(n, as<const std::uint8_t>(flags)); };
  return pose<word, word>("sums by flags", scratch_bytes<word>(layout()), segments, verb::exclusive,
                          std::plus<>(), bits,
                          [layout](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const word* in,
                                   word* out) { upsweep::exclusive_scan(gpu, in, out, layout()); });
}

inline device_memory keys_of(const std::vector<line>& segments) {
  std::vector<int> keys;
  for (const line& each : segments) keys.insert(keys.end(), each.length, each.first);
  return on_device(keys);
}

template <class... Options>
problem maps_by_keys(std::int64_t n, random_bits& bits) {
  const std::vector<line> segments = random_segments(n, bits);
  const device_memory keys = keys_of(segments);
  const auto layout = [n, keys] { return upsweep::by_keys(n, as<const int>(keys)); };
  return pose<wide, wide>(
      sizeof...(Options) > 0 ? "sequential by keys" : "composition by keys",
      scratch_bytes<wide>(layout()), segments, verb::inclusive, compose{}, bits,
      [layout](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const wide* in, wide* out) {
        upsweep::inclusive_scan(gpu, in, out, layout(), compose{}, Options{}...);
      });
}

template <class... Options>
problem totals_by_keys(std::int64_t n, random_bits& bits) {
  const std::vector<line> segments = random_segments(n, bits);
  const device_memory keys = keys_of(segments);
  const auto layout = [n, keys] { return upsweep::by_keys(n, as<const int>(keys)); };
  return pose<word, word>(
      sizeof...(Options) > 0 ? "reverse totals by keys" : "totals by keys",
      scratch_bytes<word>(layout()), segments, verb::reduce, std::plus<>(), bits,
      [layout](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const word* in, word* out) {
        upsweep::reduce(gpu, in, out, layout(), Options{}...);
      });
}

struct is_odd {
  TEST_CALLABLE bool operator()(word item) const { return item % 2 != 0; }
};

/// The count follows the room for the items.
inline problem compaction(std::int64_t n, random_bits& bits) {
  problem posed("compaction of " + std::to_string(n) + " items", scratch_bytes<word>(n),
                [n](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const void* in, void* out) {
                  word* const kept = static_cast<word*>(out);
                  upsweep::compact(gpu, static_cast<const word*>(in), kept, n, is_odd{}, kept + n);
                });
  posed.load([&] {
    const std::vector<word> items = random_items<word>(n, bits);
    std::vector<word> kept(n + 1, poison);
    kept[n] = std::copy_if(items.begin(), items.end(), kept.begin(), is_odd{}) - kept.begin();
    return example{guarded(items), guarded(kept)};
  });
  return posed;
}

/// The output has room for `n` kept items, then for `n` rejected ones, and then for the count.
inline problem partitioning(std::int64_t n, random_bits& bits) {
  problem posed("partition of " + std::to_string(n) + " items", scratch_bytes<word>(n),
                [n](const upsweep::gpu& gpu, cudaStream_t /*stream*/, const void* in, void* out) {
                  word* const kept = static_cast<word*>(out);
                  upsweep::partition(gpu, static_cast<const word*>(in), kept, kept + n, n, is_odd{},
                                     kept + 2 * n);
                });
  posed.load([&] {
    const std::vector<word> items = random_items<word>(n, bits);
    std::vector<word> out(2 * n + 1, poison);
    const auto ends =
        std::partition_copy(items.begin(), items.end(), out.begin(), out.begin() + n, is_odd{});
    out.back() = ends.first - out.begin();
    return example{guarded(items), guarded(out)};
  });
  return posed;
}

inline constexpr int tile_threads = 512;

template <class T>
UPSWEEP_KERNEL(tile_threads, 1)
void sum_on_a_grid(upsweep::grid<T> grid, const T* in, T* out) {
  const upsweep::block block{*reinterpret_cast<upsweep::block_scratch<T>*>(simt::shared_memory())};
  const auto tile = grid.claim(block);
  const unsigned i = tile.index() * tile_threads + simt::thread_index();
  T total = 0;
  const T within = block.inclusive_scan(in[i], upsweep::total(total));
  out[i] = tile.look_back(block, total)(within);
}

inline problem own_kernel(std::int64_t n, random_bits& bits) {
  const std::int64_t tiles = n / tile_threads + 1;
  return pose<word, word>(
      "grid", upsweep::grid_scratch_bytes<word>(tiles), {{0, tiles * tile_threads}},
      verb::inclusive, std::plus<>(), bits,
      [tiles](const upsweep::gpu& gpu, cudaStream_t stream, const word* in, word* out) {
        simt::launch(&sum_on_a_grid<word>, static_cast<unsigned>(tiles), tile_threads,
                     sizeof(upsweep::block_scratch<word>), stream, gpu.grid<word>(tiles), in, out);
      });
}

using kind = problem (*)(std::int64_t, random_bits&);

/// The first few also run with more tiles than a GPU has room for at once.
inline constexpr kind kinds[] = {line_sum<word>,
                                 line_sum<float>,
                                 double_columns,
                                 sums_by_flags,
                                 reverse_maps,
                                 widening_rows,
                                 widening_columns,
                                 maps_by_keys<>,
                                 maps_by_keys<std::decay_t<decltype(upsweep::sequential)>>,
                                 recurrence_along_an_axis,
                                 float_totals_by_offsets,
                                 totals_by_keys<>,
                                 totals_by_keys<std::decay_t<decltype(upsweep::reverse)>>,
                                 expansion,
                                 compaction,
                                 partitioning,
                                 own_kernel};

}  // namespace soak
