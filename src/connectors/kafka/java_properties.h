#pragma once

#include "connectors/kafka/address.h"

namespace strait::kafka {

enum class Escapes {
  java,
  punctuation,  ///< For a file that may be librdkafka's, where `CORP\user` is just that.
};

/// Reads a file of Java's `name=value` lines. The Error for a missing one has the number ENOENT.
[[nodiscard]] Properties read_properties(const std::string& path,
                                         Escapes escapes = Escapes::punctuation);

/// Puts the settings of a Java client, as read from `path`, in librdkafka's terms.
[[nodiscard]] Properties for_librdkafka(Properties properties, const std::string& path);

}  // namespace strait::kafka
