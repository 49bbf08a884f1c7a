// Two scans over the bytes of a file, each checked and timed beside a copy.
//
//   file_demo FILE

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <system_error>

#include "machines.hpp"

namespace demo {

using byte = std::uint8_t;

std::vector<byte> read_file(const char* path) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path, "rb"), close);
  std::vector<byte> bytes;
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    constexpr std::size_t block = std::size_t{1} << 20;
    const std::size_t size = bytes.size();
    bytes.resize(size + block);
    bytes.resize(size + std::fread(&bytes[size], 1, block, file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), std::string("cannot read ") + path);
  }
  return bytes;
}

template <class Machine, class Work>
double seconds_a_call(Machine& machine, Work work) {
  using clock = std::chrono::steady_clock;
  constexpr int calls = 10;
  work();
  machine.wait();
  const clock::time_point start = clock::now();
  for (int call = 0; call < calls; ++call) work();
  machine.wait();
  return std::chrono::duration<double>(clock::now() - start).count() / calls;
}

/// Runs `scan(in, out)` on the machine, prints its speed, and returns the output.
template <class Out, class Machine, class Scan>
std::vector<Out> run_timed(Machine& machine, const std::vector<byte>& input, Scan scan) {
  const std::size_t count = input.size();
  const std::size_t moved = count * (1 + sizeof(Out));
  const auto in = Machine::template allocate<byte>(moved / 2);
  const auto out = Machine::template allocate<Out>(count);
  // The copy reads more than the scan does, so the input is repeated to fill its source.
  for (std::size_t filled = 0; filled < moved / 2; filled += count) {
    Machine::copy(in.get() + filled, input.data(), std::min(count, moved / 2 - filled));
  }

  const double copy =
      seconds_a_call(machine, [&] { Machine::copy(out.get(), in.get(), moved / 2); });
  const double taken = seconds_a_call(machine, [&] { scan(in.get(), out.get()); });
  const double gigabytes = static_cast<double>(moved) / 1e9;
  std::printf("  %.1f us, %.2f GB/s; a copy of as many bytes takes %.1f us, %.2f GB/s\n",
              taken * 1e6, gigabytes / taken, copy * 1e6, gigabytes / copy);

  std::vector<Out> output(count);
  Machine::copy(output.data(), out.get(), count * sizeof(Out));
  machine.wait();
  return output;
}

struct is_line_feed {
  DEMO_CALLABLE bool operator()(byte item) const { return item == '\n'; }
};

/// A byte's line number is the count of line feeds before it.
template <class Machine>
void index_lines(Machine& machine, const std::vector<byte>& text) {
  std::printf("Line index, by a transform scan of the line feeds\n");
  const auto line_of = run_timed<std::uint32_t>(machine, text, [&](byte* in, std::uint32_t* out) {
    upsweep::exclusive_scan(machine.where, in, out, text.size(),
                            upsweep::transform(is_line_feed{}));
  });

  std::size_t line = 0;
  for (std::size_t i = 0; i < text.size(); line += text[i++] == '\n' ? 1 : 0) {
    if (line > UINT32_MAX) throw std::runtime_error("the demo's index holds at most 2^32 lines");
    if (line_of[i] != line) throw std::runtime_error("wrong line at byte " + std::to_string(i));
  }
  std::printf("  checked: %zu lines\n", std::size_t{line_of.back()} + 1);
}

/// Each byte is coded as its difference from the one before it in its row.
template <class Machine>
void restore_deltas(Machine& machine, const std::vector<byte>& text) {
  const std::size_t width = std::min<std::size_t>(4096, text.size());
  const std::size_t height = (text.size() + width - 1) / width;
  std::vector<byte> deltas(height * width);
  for (std::size_t i = 0; i < text.size(); ++i) {
    deltas[i] = static_cast<byte>(text[i] - (i % width == 0 ? 0 : text[i - 1]));
  }

  std::printf("Delta decoding, by one scan of %zu rows of %zu\n", height, width);
  const auto restored = run_timed<byte>(machine, deltas, [&](byte* in, byte* out) {
    upsweep::inclusive_scan(machine.where, in, out, upsweep::rows{height, width});
  });
  if (!std::equal(text.begin(), text.end(), restored.begin())) {
    throw std::runtime_error("the restored bytes differ from the file");
  }
  std::printf("  checked: %zu bytes restored\n", text.size());
}

template <class Machine>
void run(Machine machine, const std::vector<byte>& text, const char* reason) {
  std::printf("Running on %s%s\n", Machine::name().c_str(), reason);
  index_lines(machine, text);
  restore_deltas(machine, text);
}

}  // namespace demo

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: file_demo FILE");
  const std::vector<demo::byte> text = demo::read_file(argv[1]);
  std::printf("%s: %zu bytes\n", argv[1], text.size());
  if (text.empty()) {
    std::printf("The file is empty, so there is nothing to scan\n");
    return 0;
  }
#ifdef __CUDACC__
  if (gpu_machine::exists()) {
    demo::run(gpu_machine{}, text, "");
  } else {
    demo::run(cpu_machine{}, text, " (no GPU was found)");
  }
#else
  demo::run(cpu_machine{}, text, " (built without nvcc)");
#endif
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "file_demo: %s\n", failure.what());
  return 1;
}
