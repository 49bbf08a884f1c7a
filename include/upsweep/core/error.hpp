#pragma once

#include <stdexcept>
#include <string>

namespace upsweep {

/// A bad argument or a failed CUDA call. The message names the cause.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

inline void append(std::string& message, const char* text) { message += text; }
inline void append(std::string& message, const std::string& text) { message += text; }

template <class Number>
void append(std::string& message, Number number) {
  message += std::to_string(number);
}

/// Throws an error whose message is the pieces, text and numbers, in order.
template <class... Pieces>
[[noreturn]] void fail(Pieces... pieces) {
  std::string message = "upsweep: ";
  (append(message, pieces), ...);
  throw error(message);
}

}  // namespace detail
}  // namespace upsweep
