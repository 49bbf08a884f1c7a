// An array that the back end can reach, with a guard on either side.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "memory.hpp"

namespace test {

inline constexpr unsigned char poison_byte = 0xa5;

/// Works for types with no default constructor.
template <class T>
T poison() {
  alignas(T) unsigned char bytes[sizeof(T)];
  std::memset(bytes, poison_byte, sizeof bytes);
  return *std::launder(reinterpret_cast<T*>(bytes));
}

template <class T>
std::vector<T> poisoned(std::int64_t count) {
  return std::vector<T>(count, poison<T>());
}

template <class T>
class buffer {
 public:
  /// The items start `shift` times their alignment past a 256-byte boundary.
  explicit buffer(const std::vector<T>& items, int shift = 0)
      : count_(items.size()),
        lead_(guard_bytes + shift * alignof(T)),
        trail_(is_brief() && count_ > 0 ? 0 : guard_bytes),
        memory_(allocate(total_bytes())) {
    assign(items);
  }

  buffer(std::initializer_list<T> items) : buffer(std::vector<T>(items)) {}

  T* data() const { return reinterpret_cast<T*>(memory_.get() + lead_); }

  void assign(const std::vector<T>& items) {
    std::vector<unsigned char> image(total_bytes(), poison_byte);
    if (count_ > 0)
      std::memcpy(&image[lead_], static_cast<const void*>(items.data()), item_bytes());
    unguarded([&] { copy_bytes(memory_.get(), image.data(), image.size()); });
  }

  /// Also fails the test if a guard has changed.
  std::vector<T> read() const {
    std::vector<unsigned char> image(total_bytes());
    unguarded([&] { copy_bytes(image.data(), memory_.get(), image.size()); });
    EXPECT_EQ(std::count(image.data(), &image[lead_], poison_byte), lead_) << "a write before";
    EXPECT_EQ(std::count(image.end() - trail_, image.end(), poison_byte), trail_)
        << "a write past the end";
    std::vector<T> items = poisoned<T>(count_);
    if (count_ > 0) std::memcpy(static_cast<void*>(items.data()), &image[lead_], item_bytes());
    return items;
  }

 private:
  static constexpr std::size_t guard_bytes = 2048;

  std::size_t item_bytes() const { return count_ * sizeof(T); }
  std::size_t total_bytes() const { return lead_ + item_bytes() + trail_; }

  template <class Copy>
  void unguarded(Copy copy) const {
    permit(memory_.get(), total_bytes());
    copy();
    forbid(memory_.get(), lead_);
    forbid(memory_.get() + lead_ + item_bytes(), trail_);
  }

  std::size_t count_;
  std::size_t lead_;
  /// compute-sanitizer sees a read past the end only if the allocation ends there.
  std::size_t trail_;
  std::shared_ptr<unsigned char> memory_;
};

/// Compares bytes, so that the sign of a zero counts.
template <class T>
::testing::AssertionResult same_bits(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size()) return ::testing::AssertionFailure() << "sizes differ";
  const auto* const left = reinterpret_cast<const unsigned char*>(actual.data());
  const auto* const right = reinterpret_cast<const unsigned char*>(expected.data());
  const std::size_t bytes = actual.size() * sizeof(T);
  if (bytes == 0 || std::memcmp(left, right, bytes) == 0) return ::testing::AssertionSuccess();
  const std::size_t byte = std::mismatch(left, left + bytes, right).first - left;
  const std::size_t item = byte / sizeof(T);
  return ::testing::AssertionFailure() << "wrong result: item " << item << " of " << actual.size()
                                       << " is " << ::testing::PrintToString(actual[item])
                                       << ", not " << ::testing::PrintToString(expected[item]);
}

}  // namespace test
