#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/error.h"

namespace strait {

/// What to do about a change that failed.
struct ErrorResponse {
  enum class Action {
    abend,
    discard,
    ignore,
    exception,
    retry,
    discard_transaction,
    divert_transaction
  };

  Action action = Action::abend;
  int retries = 10;
  Duration delay = std::chrono::seconds(1);
};

/// The REPERROR rules in force for one statement.
class ErrorPolicy {
 public:
  /// `code` is DEFAULT, DEFAULT2, a number, `ORA-` and a number, or a SQLSTATE, in upper case.
  /// False when it is none of these.
  [[nodiscard]] bool add(std::string code, const ErrorResponse& response);

  /// An error that is not about the change, such as a full disk, always abends.
  [[nodiscard]] ErrorResponse respond(const Error& error) const;

  /// Whatever the error is about. Nullopt when no rule is for it.
  [[nodiscard]] std::optional<ErrorResponse> find_response(const ErrorCode& code) const;

  /// For when the exceptions map has failed too.
  [[nodiscard]] ErrorResponse respond_again(const Error& error) const;

  [[nodiscard]] bool always_abends() const;
  [[nodiscard]] bool has(ErrorResponse::Action action) const;

 private:
  struct Rule {
    std::string code;
    std::optional<int> number;
    ErrorResponse response;
  };

  std::vector<Rule> rules_;
};

/// The number by which GoldenGate would report it.
[[nodiscard]] int error_number(const ErrorCode& code);

/// A change that its rule cannot map, as when an expression is INVALID.
struct MappingError : Error {
  MappingError(std::string failure, std::string cause, std::string remedy, ErrorCode code = {})
      : Error(std::move(failure), std::move(cause), std::move(remedy),
              ErrorCode{std::move(code.sqlstate), code.native, true}) {}
};

}  // namespace strait
