#pragma once

#include "manager/verification/configuration.h"
#include "manager/verification/server_settings.h"

/// Configuration to and from XML.
namespace strait::verification {

struct ImportReport {
  std::string operation;
  std::map<std::string, uint64_t> objects;  ///< How many of each kind it changed.
  std::vector<std::string> notices;
};

/// All or nothing. `operation` is `create`, `update`, `replace` or `delete`, or empty for the one
/// that the document names. Errors name `path` and the line.
ImportReport import_configuration(const Registry& registry, const Home& home, std::string_view xml,
                                  const std::string& path, const std::string& operation);

struct ExportRequest {
  /// Kinds and patterns for their names; empty for all. What these refer to comes with them.
  std::vector<std::pair<std::string, std::string>> objects;

  bool has_passwords = false;  ///< Sealed with the home's wallet.
};

[[nodiscard]] std::string export_configuration(const Registry& registry, const Home& home,
                                               const ExportRequest& request);

/// The objects, as kind and name, that this one refers to, each with the element that does.
[[nodiscard]] std::vector<std::tuple<const char*, std::string, const XmlElement*>> references_of(
    const XmlElement& object);

}  // namespace strait::verification
