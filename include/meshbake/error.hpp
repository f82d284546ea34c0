#pragma once

#include <stdexcept>
#include <string>

namespace meshbake {

/// What kind of thing went wrong. The values are the command line's exit codes.
enum class ErrorKind {
  kInputOutput = 1,  ///< An input could not be read or an output could not be written.
  kUsage = 2,        ///< An option is out of range or does not suit the model.
  kCheckFailed = 3,  ///< Verification or a budget failed.
  kNoDevice = 4,     ///< No Vulkan device can do what was asked.
};

/// The exception that the baker throws, beside std::bad_alloc. Its message gives the place, the
/// cause and the fix. It may quote names from a model, so escape it for where it is shown.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace meshbake
