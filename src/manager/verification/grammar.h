#pragma once

#include <map>

#include "base/error.h"
#include "base/xml.h"
#include "manager/verification/value_rule.h"

/// What configuration XML may hold. docs/verification-configuration.md describes it.
namespace strait::verification {

[[nodiscard]] const std::map<std::string, std::vector<ValueRule>>& profile_sections();

/// A file that is being imported.
struct Document {
  std::string path;
  std::vector<std::string> notices;

  /// Starts an Error about the element.
  [[nodiscard]] std::string failure_at(const XmlElement& element) const;

  void note(const XmlElement& element, const std::string& text);
};

/// Checks the names and values under a file's root, and gives each its one spelling.
void check_grammar(XmlElement& root, Document& document);

/// Checks that an object has all that it needs, and nothing twice.
void check_whole(const XmlElement& object, const Document& document);

/// Equal for two children of one element that stand for the same thing.
[[nodiscard]] std::string identity_of(const XmlElement& child);

}  // namespace strait::verification
