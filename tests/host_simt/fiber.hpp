// A function with its own stack, which runs until it pauses.
#pragma once

#include <ucontext.h>

#include <cstddef>

namespace host_simt {

class fiber {
 public:
  /// `entry` must never return.
  explicit fiber(void (*entry)());
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;
  ~fiber();

  /// From outside any fiber. Returns when this one pauses.
  void resume();

  /// From inside a fiber.
  static void pause();

  /// Whether this is the address of one of its local variables. From inside the fiber.
  bool holds(const void* pointer) const;

 private:
  static void begin();

  void (*entry_)();
  void* stack_;
  bool has_begun_ = false;
  ucontext_t start_{};
  void* registers_[5] = {};
};

}  // namespace host_simt
