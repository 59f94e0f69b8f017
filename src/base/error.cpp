#include "base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace strait {
namespace {

std::string remedy_for(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT: return "free space on that disk, then run the same command again";
    case EFBIG: return "raise the file size limit (ulimit -f), then run the same command again";
    case EACCES:
    case EPERM:
    case EROFS: return "give this user access to the path, or choose another with --home";
    case EMFILE:
    case ENFILE: return "raise the open file limit (ulimit -n), then run the same command again";
    case ENOENT:
    case ENOTDIR: return "check the path";
    default: return "check the disk and the system log, then run the same command again";
  }
}

}  // namespace

Error::Error(std::string failure, std::string cause, std::string remedy, Retry retry,
             ErrorCode code)
    : std::runtime_error(fmt::format("{}\n  cause: {}\n  remedy: {}", failure, cause, remedy)),
      failure_(std::move(failure)),
      cause_(std::move(cause)),
      remedy_(std::move(remedy)),
      retry_(retry),
      code_(std::move(code)) {}

Error::Error(std::string failure, std::string cause, std::string remedy, ErrorCode code)
    : Error(std::move(failure), std::move(cause), std::move(remedy), Retry::after_operator_action,
            std::move(code)) {}

Error os_error(std::string failure, int error_number) {
  return {std::move(failure), std::generic_category().message(error_number),
          remedy_for(error_number)};
}

void ensure(bool holds, std::string_view invariant) {
  if (!holds) {
    throw std::logic_error(fmt::format("a bug in Strait: expected that {}", invariant));
  }
}

}  // namespace strait
