// Stands where Taskflow's own header would, later on the include path than the layer.
#pragma once

namespace tf {

struct Executor {
  template <class Task>
  void silent_async(Task task) {
    task();
  }
};

}  // namespace tf
