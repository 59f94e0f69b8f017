#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace strait {

enum class Retry {
  automatic,              ///< A passing fault: a lost connection, a deadlock, a restart.
  after_operator_action,  ///< Trying again changes nothing until someone mends the cause.
};

/// A failure an operator can act on. Never holds passwords or row values.
class Error : public std::runtime_error {
 public:
  Error(std::string failure, std::string cause, std::string remedy,
        Retry retry = Retry::after_operator_action);

  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::string& remedy() const { return remedy_; }
  [[nodiscard]] bool is_transient() const { return retry_ == Retry::automatic; }

 private:
  std::string failure_;
  std::string cause_;
  std::string remedy_;
  Retry retry_;
};

/// The Error for a failed system call, with the remedy that suits `error_number`.
[[nodiscard]] Error os_error(std::string failure, int error_number);

/// Throws unless `holds`. For our own bugs, never for bad input; active in release builds.
void ensure(bool holds, std::string_view invariant);

}  // namespace strait
