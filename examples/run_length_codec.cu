// A run-length codec for an image of labels, such as a segmentation mask. The number of runs never
// comes to the host, so one graph encodes and decodes every frame, whatever is in it.

#include <algorithm>
#include <random>

#include <upsweep/upsweep.hpp>

#include "graph.cuh"

namespace {

constexpr int height = 2160;
constexpr int width = 3840;
constexpr int n = height * width;

/// It has room for a run for every pixel.
struct coded_image {
  std::uint8_t* labels;
  int* lengths;
  int* runs;
};

void encode(cudaStream_t stream, const std::uint8_t* pixels, coded_image code) {
  const auto one = [] __device__(std::int64_t /*i*/) { return 1; };
  upsweep::reduce(upsweep::gpu{stream}, upsweep::from_index(one), code.lengths,
                  upsweep::by_keys(n, pixels), upsweep::keys_to(code.labels),
                  upsweep::count_to(code.runs));
}

/// `starts` is room for n + 1 offsets.
void decode(cudaStream_t stream, coded_image code, int* starts, std::uint8_t* pixels) {
  const upsweep::gpu gpu{stream};
  const auto runs = upsweep::up_to(n, code.runs);
  check(cudaMemsetAsync(starts, 0, sizeof *starts, stream));
  upsweep::inclusive_scan(gpu, code.lengths, starts + 1, runs);
  upsweep::expand(gpu, code.labels, pixels, upsweep::by_offsets(n, starts, runs));
}

std::vector<std::uint8_t> draw_boxes(int boxes, std::mt19937& random) {
  std::vector<std::uint8_t> image(n);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int box = 0; box < boxes; ++box) {
    const int top = below(height);
    const int bottom = std::min(top + below(300), height);
    const int left = below(width);
    const int columns = std::min(below(300), width - left);
    for (int row = top; row < bottom; ++row) {
      std::fill_n(&image[row * width + left], columns, static_cast<std::uint8_t>(1 + box));
    }
  }
  return image;
}

bool example() {
  const device_array<std::uint8_t> pixels(n);
  const device_array<std::uint8_t> labels(n);
  const device_array<int> lengths(n);
  const device_array<int> runs(1);
  const device_array<int> starts(n + 1);
  const device_array<std::uint8_t> decoded(n);
  const captured_graph round_trip([&](cudaStream_t stream) {
    const coded_image code{labels.data(), lengths.data(), runs.data()};
    encode(stream, pixels.data(), code);
    decode(stream, code, starts.data(), decoded.data());
  });

  std::mt19937 random(1);
  bool is_right = true;
  for (const int boxes : {20, 5000, 0}) {
    std::vector<std::uint8_t> image = draw_boxes(boxes, random);
    pixels.write(image);
    round_trip.replay();
    const int found = runs.read()[0];
    std::printf("A frame with %d boxes has %d runs.\n", boxes, found);
    is_right = is_right && decoded.read() == image;
    is_right = is_right && found == std::unique(image.begin(), image.end()) - image.begin();
  }
  return is_right;
}

}  // namespace

int main() { return run_example(example); }
