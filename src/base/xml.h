#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace strait {

struct XmlElement {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::string text;
  std::vector<XmlElement> children;
  uint64_t line = 0;  ///< Where it starts; 0 when it is from no file.

  /// Empty when it is missing.
  [[nodiscard]] std::string operator[](std::string_view attribute) const;

  [[nodiscard]] bool has(std::string_view attribute) const { return !(*this)[attribute].empty(); }

  /// An empty value removes the attribute.
  void set(std::string_view attribute, std::string value);

  /// The children of that name.
  [[nodiscard]] std::vector<const XmlElement*> all(std::string_view child) const;
};

/// Reads no DTD, and refuses entities of the document's own. The limits are 64 MiB, a million
/// elements, 32 levels and 64 attributes. Errors name `path` and the line.
[[nodiscard]] XmlElement parse_xml(std::string_view bytes, const std::string& path);

/// Whether XML can hold these bytes as they are.
[[nodiscard]] bool is_xml_text(std::string_view bytes);

/// Indented by `depth` levels, with a line end. It reads back the same where is_xml_text holds.
[[nodiscard]] std::string to_xml(const XmlElement& element, size_t depth = 0);

/// The start tag alone, for a document that is written a child at a time.
[[nodiscard]] std::string xml_start_tag(const XmlElement& element);

inline constexpr const char* kXmlDeclaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

}  // namespace strait
