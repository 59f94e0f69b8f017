#pragma once

#include "shell/record_cursor.h"

namespace strait::shell {

struct Display {
  bool header = false;
  bool columns = false;
  bool values = false;
  bool user_tokens = false;
  bool own_tokens = false;
  uint64_t longest_value = 140;
};

/// GoldenGate's name and number for it.
[[nodiscard]] std::pair<const char*, int> record_type(RecordKind kind);

[[nodiscard]] std::string to_text(const DumpedRecord& dumped, const Display& display);

}  // namespace strait::shell
