#include "in_xla.hpp"

#include <map>
#include <mutex>

namespace upsweep::detail::python {
namespace {

xla_callbacks python_side;

std::string_view description_of(const xla::call_frame& frame) {
  const auto& given = *static_cast<const xla::text*>(frame.named.values[0]);
  return {given.first, given.size};
}

std::vector<std::uintptr_t> addresses_of(const xla::call_frame& frame) {
  std::vector<std::uintptr_t> addresses;
  for (const xla::buffers& side : {frame.inputs, frame.results}) {
    for (std::int64_t i = 0; i < side.count; ++i) {
      addresses.push_back(reinterpret_cast<std::uintptr_t>(side.each[i]->data));
    }
  }
  return addresses;
}

const xla_launch& launch_for(std::string_view call, int device) {
  // Never destroyed, since XLA's threads may outlive the statics.
  static auto& known = *new std::map<int, std::map<std::string, xla_launch, std::less<>>>;
  static auto& mutex = *new std::mutex;
  std::unique_lock<std::mutex> lock(mutex);
  if (const auto found = known[device].find(call); found != known[device].end()) {
    return found->second;
  }
  // Planning waits for the GIL, whose holder may be waiting for this lock.
  lock.unlock();
  xla_launch planned = python_side.plan_for_gpu(call, device);
  lock.lock();
  return known[device].emplace(call, std::move(planned)).first->second;
}

xla::error* launch(const xla::call_frame& frame) {
  xla::question<void*> stream{{sizeof stream, nullptr}, frame.about, nullptr};
  xla::question<std::int32_t> device{{sizeof device, nullptr}, frame.about, 0};
  if (xla::error* const failure = frame.functions->get_stream(&stream)) return failure;
  if (xla::error* const failure = frame.functions->get_device(&device)) return failure;

  const xla_launch& planned = launch_for(description_of(frame), device.answer);
  const std::vector<std::uintptr_t> addresses = addresses_of(frame);
  std::string arguments(reinterpret_cast<const char*>(addresses.data()),
                        (addresses.size() - 1) * sizeof addresses[0]);
  arguments += planned.fixed;
  const xla::buffer& scratch = *frame.results.each[frame.results.count - 1];
  const auto lend = [&](std::size_t bytes) {
    if (static_cast<std::size_t>(scratch.sizes[0]) < bytes) {
      fail("another version of upsweep compiled this program, so clear JAX's cache");
    }
    return scratch.data;
  };
  planned.launch.run(arguments.data(), static_cast<simt::stream>(stream.answer), lend, true);
  return nullptr;
}

template <class Run>
xla::error* handle(const xla::call_frame& frame, std::uint32_t traits, Run run) {
  xla::extension* const extension = frame.head.extensions;
  if (extension != nullptr && extension->type == xla::metadata_extension) {
    xla::metadata& answer = *reinterpret_cast<xla::metadata_request*>(extension)->answer;
    answer.api_version = {{sizeof(xla::version), nullptr}, xla::major_version, xla::minor_version};
    answer.traits = traits;
    return nullptr;
  }
  try {
    return run(frame);
  } catch (const std::exception& failure) {
    xla::error_arguments arguments{{sizeof arguments, nullptr}, failure.what(), xla::unknown_error};
    return frame.functions->create_error(&arguments);
  }
}

}  // namespace

void set_xla_callbacks(xla_callbacks callbacks) { python_side = callbacks; }

xla::error* handle_on_cpu(xla::call_frame* frame) {
  return handle(*frame, 0, [](const xla::call_frame& call) -> xla::error* {
    python_side.run_on_cpu(description_of(call), addresses_of(call));
    return nullptr;
  });
}

xla::error* handle_on_gpu(xla::call_frame* frame) { return handle(*frame, 0, launch); }

xla::error* handle_on_gpu_or_record(xla::call_frame* frame) {
  return handle(*frame, xla::suits_command_buffers, launch);
}

}  // namespace upsweep::detail::python
