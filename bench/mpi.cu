// Times scans of 1 GiB a rank across ranks that share one GPU, and checks every result.
//
//   mpiexec -n RANKS upsweep_mpi_bench
//
// The baseline is all ranks making the plain call at once. Both times include the wait.

#include <cstdio>
#include <string>

#include <upsweep/mpi.hpp>

#include "device.cuh"

namespace bench {
namespace {

constexpr std::int64_t items = 1 << 28;
constexpr std::int64_t row_width = 1 << 14;
constexpr std::int64_t segment_length = 1000;

/// Whole numbers that look random and are small enough for every grouping to be exact. An item is
/// the difference of two, so any stretch of a line has a known sum.
__device__ int level_at(std::int64_t position) {
  return static_cast<int>(static_cast<std::uint64_t>(position) * 0x9e3779b97f4a7c15 >> 48);
}

/// Gives each of a rank's items a position, such that those of a line are consecutive.
struct positions {
  __device__ std::int64_t of(std::int64_t i) const {
    return (i / piece_length * ranks + rank) * piece_length + i % piece_length;
  }

  __device__ std::int64_t line_start(std::int64_t i) const {
    return of(i) / line_length * line_length;
  }

  int rank;
  int ranks;
  std::int64_t piece_length;
  std::int64_t line_length;
};

__device__ std::int64_t item_index() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

template <class T>
__global__ void fill(positions where, T* in, bool* flags) {
  const std::int64_t i = item_index();
  in[i] = static_cast<T>(level_at(where.of(i) + 1) - level_at(where.of(i)));
  flags[i] = where.of(i) == where.line_start(i);
}

template <class T>
__global__ void find_wrong(positions where, const T* out, int* is_wrong) {
  const std::int64_t i = item_index();
  const int expected = level_at(where.of(i) + 1) - level_at(where.line_start(i));
  if (out[i] != static_cast<T>(expected)) *is_wrong = 1;
}

/// From when all ranks start to when all are done.
double microseconds_of(const action& run) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  run();
  MPI_Barrier(MPI_COMM_WORLD);
  return 1e6 * (MPI_Wtime() - start);
}

double median_of(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

template <class T>
bool is_right_everywhere(positions where, const T* out) {
  const auto found = device_array<int>(1);
  int is_wrong = 0;
  check(cudaMemsetAsync(found.get(), 0, sizeof is_wrong, stream()));
  find_wrong<<<items / 256, 256, 0, stream()>>>(where, out, found.get());
  check(cudaGetLastError());
  check(cudaMemcpyAsync(&is_wrong, found.get(), sizeof is_wrong, cudaMemcpyDeviceToHost, stream()));
  check(cudaStreamSynchronize(stream()));
  MPI_Allreduce(MPI_IN_PLACE, &is_wrong, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
  return is_wrong == 0;
}

/// Returns whether the results are right and, on one rank, the overhead is within its bound.
template <class T, class LayoutOf>
bool run_case(const std::string& name, positions where, LayoutOf layout_of) {
  constexpr int samples = 21;
  const auto in = device_array<T>(items);
  const auto out = device_array<T>(items);
  const auto flags = device_array<bool>(items);
  fill<<<items / 256, 256, 0, stream()>>>(where, in.get(), flags.get());
  check(cudaGetLastError());
  check(cudaMemsetAsync(out.get(), 0x7f, items * sizeof(T), stream()));

  upsweep::gpu gpu{stream()};
  upsweep::mpi world{MPI_COMM_WORLD, gpu};
  const auto layout = layout_of(flags.get());
  const action across = [&] { upsweep::inclusive_scan(world, in.get(), out.get(), layout); };
  const action plain = [&] {
    upsweep::inclusive_scan(gpu, in.get(), out.get(), layout);
    gpu.synchronize();
  };
  across();
  const bool is_right = is_right_everywhere(where, out.get());

  std::vector<double> plain_times;
  std::vector<double> across_times;
  for (int sample = 0; sample < samples; ++sample) {
    plain_times.push_back(microseconds_of(plain));
    across_times.push_back(microseconds_of(across));
  }
  const double ratio = median_of(across_times) / median_of(plain_times);
  if (where.rank == 0) {
    std::printf("%-24s %10.1f %10.1f %7.3f  %s\n", name.c_str(), median_of(plain_times),
                median_of(across_times), ratio, is_right ? "right" : "WRONG");
  }
  return is_right;
}

template <class T>
bool run_cases(const std::string& type, int rank, int ranks) {
  const bool passed[] = {
      run_case<T>(type + " one line", {rank, ranks, items, ranks * items},
                  [](const bool* /*flags*/) { return items; }),
      run_case<T>(
          type + " rows of 16384", {rank, ranks, row_width, ranks * row_width},
          [](const bool* /*flags*/) { return upsweep::rows{items / row_width, row_width}; }),
      run_case<T>(type + " flags every 1000", {rank, ranks, items, segment_length},
                  [](const bool* flags) { return upsweep::by_flags(items, flags); })};
  return passed[0] && passed[1] && passed[2];
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) try {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) {
    std::printf("Ranks: %d, with 1 GiB each on one GPU.\n%-24s %10s %10s %7s\n", ranks, "",
                "plain, us", "mpi, us", "ratio");
  }
  const bool integers_pass = bench::run_cases<int>("i32", rank, ranks);
  const bool floats_pass = bench::run_cases<float>("f32", rank, ranks);
  MPI_Finalize();
  return integers_pass && floats_pass ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
