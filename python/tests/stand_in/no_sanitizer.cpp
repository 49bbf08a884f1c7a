// The stand-in tells AddressSanitizer of its fibers, and Python runs without that.

#include <sanitizer/asan_interface.h>

void __sanitizer_start_switch_fiber(void** /*saved*/, const void* /*bottom*/, size_t /*size*/) {}
void __sanitizer_finish_switch_fiber(void* /*saved*/, const void** /*bottom*/, size_t* /*size*/) {}
void __asan_unpoison_memory_region(const volatile void* /*first*/, size_t /*size*/) {}
void* __asan_get_current_fake_stack() { return nullptr; }

void* __asan_addr_is_in_fake_stack(void* /*stack*/, void* /*address*/, void** /*first*/,
                                   void** /*end*/) {
  return nullptr;
}
