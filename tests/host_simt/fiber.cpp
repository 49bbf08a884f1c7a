// `swapcontext` makes a system call each time, and a test switches millions of times. So a context
// is used only to enter a new stack, and every later switch is the compiler's own jump.
//
// This file is built without sanitizers, and tells AddressSanitizer about each switch.

#include "fiber.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace host_simt {
namespace {

constexpr std::size_t stack_bytes = std::size_t{512} << 10;

fiber* running = nullptr;
void* scheduler_registers[5];
const void* scheduler_stack = nullptr;
std::size_t scheduler_stack_bytes = 0;

/// The jump may not be made from the function that set its target.
[[noreturn, gnu::noinline]] void jump(void** registers) { __builtin_longjmp(registers, 1); }

}  // namespace

fiber::fiber(void (*entry)())
    : entry_(entry),
      stack_(mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (stack_ == MAP_FAILED) throw std::bad_alloc();
  getcontext(&start_);
  start_.uc_stack.ss_sp = stack_;
  start_.uc_stack.ss_size = stack_bytes;
  makecontext(&start_, begin, 0);
}

fiber::~fiber() {
  __asan_unpoison_memory_region(stack_, stack_bytes);
  munmap(stack_, stack_bytes);
}

void fiber::begin() {
  __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_stack_bytes);
  running->entry_();
}

void fiber::resume() {
  static void* fake_stack = nullptr;
  running = this;
  __sanitizer_start_switch_fiber(&fake_stack, stack_, stack_bytes);
  if (__builtin_setjmp(scheduler_registers) == 0) {
    if (has_begun_) jump(registers_);
    has_begun_ = true;
    setcontext(&start_);
  }
  __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void fiber::pause() {
  void* fake_stack = nullptr;
  __sanitizer_start_switch_fiber(&fake_stack, scheduler_stack, scheduler_stack_bytes);
  if (__builtin_setjmp(running->registers_) == 0) jump(scheduler_registers);
  __sanitizer_finish_switch_fiber(fake_stack, &scheduler_stack, &scheduler_stack_bytes);
}

bool fiber::holds(const void* pointer) const {
  const auto offset =
      reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(stack_);
  // AddressSanitizer may keep locals on a stack of its own.
  return offset < stack_bytes ||
         __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), const_cast<void*>(pointer),
                                      nullptr, nullptr) != nullptr;
}

}  // namespace host_simt
