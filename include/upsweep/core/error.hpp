#pragma once

#include <stdexcept>
#include <string>

namespace upsweep {

/// A bad argument or a failed CUDA call. The message names the cause.
class error : public std::runtime_error {
 public:
  explicit error(const std::string& message, int cuda_status = 0)
      : std::runtime_error(message), cuda_status_(cuda_status) {}

  /// The `cudaError_t` of the call that failed, or 0 for a bad argument.
  int cuda_status() const noexcept { return cuda_status_; }

 private:
  int cuda_status_;
};

namespace detail {

// `cold` spares every program the time that it would take to optimise these.

[[gnu::cold]] inline void append(std::string& message, const char* text) { message += text; }
inline void append(std::string& message, const std::string& text) { message += text; }

template <class Number>
[[gnu::cold]] void append(std::string& message, Number number) {
  message += std::to_string(number);
}

/// The pieces, text and numbers, in order.
template <class... Pieces>
[[gnu::cold]] std::string message_of(Pieces... pieces) {
  std::string message = "upsweep: ";
  (append(message, pieces), ...);
  return message;
}

template <class... Pieces>
[[noreturn, gnu::cold]] void fail(Pieces... pieces) {
  throw error(detail::message_of(pieces...));
}

}  // namespace detail
}  // namespace upsweep
