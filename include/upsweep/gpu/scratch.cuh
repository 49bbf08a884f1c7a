// Device memory for the tree, in the stream's order.
#pragma once

#include <vector>

#include <upsweep/grid/tree.hpp>
#include <upsweep/simt/runtime.cuh>

namespace upsweep::detail {

/// Owns an allocation, and frees it once the work already on the stream is done.
class stream_buffer {
 public:
  stream_buffer() = default;
  stream_buffer(std::size_t bytes, simt::stream stream, bool in_graph)
      : device_(simt::current_device()),
        memory_(simt::allocate(bytes, stream)),
        bytes_(bytes),
        stream_(stream),
        in_graph_(in_graph) {}

  stream_buffer(stream_buffer&& other) noexcept { swap(other); }
  stream_buffer& operator=(stream_buffer&& other) noexcept {
    swap(other);
    return *this;
  }

  ~stream_buffer() {
    if (memory_ == nullptr) return;
    try {
      const simt::device_scope scope(device_);
      // A graph cannot free what it did not allocate, and the attempt would ruin the capture.
      if (in_graph_ || !simt::is_capturing(stream_)) simt::release(memory_, stream_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Only a broken or unloaded context refuses, and its memory goes with it.
    }
  }

  void* data() const { return memory_; }
  std::size_t size() const { return bytes_; }

 private:
  void swap(stream_buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(memory_, other.memory_);
    std::swap(bytes_, other.bytes_);
    std::swap(stream_, other.stream_);
    std::swap(in_graph_, other.in_graph_);
  }

  int device_ = 0;
  void* memory_ = nullptr;
  std::size_t bytes_ = 0;
  simt::stream stream_{};
  bool in_graph_ = false;
};

/// Clears memory of unknown content, and returns a tree in it.
inline tree cleared_tree(const tree_layout& layout, void* memory, simt::stream stream) {
  simt::clear(memory, layout.bytes(), stream);
  return layout.view(memory);
}

/// Scratch kept from call to call. A new epoch for each launch takes the place of a clear, until
/// the epochs run out.
struct reused_scratch {
  static constexpr std::uint32_t most_launches = ~std::uint32_t{0};

  tree next_tree(const tree_layout& layout, simt::stream stream) {
    if (buffer.size() < layout.bytes()) {
      buffer = stream_buffer(greater(layout.bytes(), buffer.size() / 2 * 3), stream, false);
      launches = most_launches;
    }
    if (launches == most_launches) {
      simt::clear(buffer.data(), buffer.size(), stream);
      launches = 0;
    }
    ++launches;
    return layout.view(buffer.data());
  }

  stream_buffer buffer;
  std::uint32_t launches = 0;
};

/// Scratch for the caller's own kernels. A graph may hold on to any of it unseen, so nothing is
/// freed early. There is a buffer for each power of two, which is at most twice the largest in all.
class grid_scratch {
 public:
  /// The whole buffer is cleared, since that restarts the epochs for every grid that has used it.
  /// It also undoes a launch that did not claim all its tiles.
  tree next_tree(const tree_layout& layout, simt::stream stream) {
    std::size_t power = 0;
    while (std::size_t{1} << power < layout.bytes()) ++power;
    if (buffers_.size() <= power) buffers_.resize(power + 1);
    stream_buffer& buffer = buffers_[power];
    if (buffer.size() == 0) buffer = stream_buffer(std::size_t{1} << power, stream, false);
    simt::clear(buffer.data(), buffer.size(), stream);
    return layout.view(buffer.data());
  }

 private:
  std::vector<stream_buffer> buffers_;
};

}  // namespace upsweep::detail
