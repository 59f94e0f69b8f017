#include "base/xml.h"

#include <absl/strings/str_replace.h>
#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace strait {
namespace {

constexpr size_t kMostXmlBytes = size_t{64} << 20;
constexpr size_t kMostElements = 1'000'000;
constexpr size_t kMostLevels = 32;
constexpr size_t kMostAttributes = 64;

constexpr const char* kUnknownEntity = "it uses an entity that XML does not have";

class TreeBuilder {
 public:
  XmlElement parse(std::string_view bytes, const std::string& path) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handler<&TreeBuilder::start>, handler<&TreeBuilder::end>);
    XML_SetCharacterDataHandler(parser_.get(), handler<&TreeBuilder::add_text>);
    XML_SetDefaultHandlerExpand(parser_.get(), handler<&TreeBuilder::look_at_markup>);
    XML_SetStartDoctypeDeclHandler(parser_.get(), handler<&TreeBuilder::check_doctype>);
    XML_SetSkippedEntityHandler(parser_.get(), handler<&TreeBuilder::skip_entity>);
    if (XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), 1) == XML_STATUS_OK)
      return std::move(open_.front().children.front());
    throw Error(
        fmt::format("cannot read {}, line {}", path, XML_GetCurrentLineNumber(parser_.get())),
        refusal_ != nullptr ? refusal_ : XML_ErrorString(XML_GetErrorCode(parser_.get())),
        "correct the XML there and save it as UTF-8, with &amp; for & and &lt; for <");
  }

 private:
  template <auto method, typename... Arguments>
  static void handler(void* self, Arguments... arguments) {
    auto* builder = static_cast<TreeBuilder*>(self);
    if (builder->refusal_ == nullptr) (builder->*method)(arguments...);
  }

  void refuse(const char* why) {
    refusal_ = why;
    XML_StopParser(parser_.get(), XML_FALSE);
  }

  void start(const char* name, const char** attributes) {
    if (++elements_ > kMostElements) return refuse("it has over a million elements");
    if (open_.size() > kMostLevels) return refuse("it nests over 32 levels deep");
    XmlElement& element = open_.emplace_back(XmlElement{name});
    element.line = XML_GetCurrentLineNumber(parser_.get());
    for (; *attributes != nullptr; attributes += 2) {
      if (element.attributes.size() == kMostAttributes) return refuse("it has over 64 attributes");
      element.attributes.emplace_back(attributes[0], attributes[1]);
    }
    // Under a DTD that it has not read, expat drops an unknown entity from an attribute unsaid.
    markup_.clear();
    XML_DefaultCurrent(parser_.get());
    constexpr std::array kKnown{"&#", "&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t at = markup_.find('&'); at != markup_.npos; at = markup_.find('&', at + 1)) {
      const std::string_view rest = std::string_view(markup_).substr(at);
      if (std::ranges::none_of(kKnown, [&](const char* known) { return rest.starts_with(known); }))
        return refuse(kUnknownEntity);
    }
  }

  void end(const char* /*name*/) {
    XmlElement element = std::move(open_.back());
    open_.pop_back();
    if (!element.children.empty() && element.text.find_first_not_of(" \t\n") == std::string::npos)
      element.text.clear();
    open_.back().children.push_back(std::move(element));
  }

  void add_text(const char* text, int size) { open_.back().text.append(text, size); }
  void look_at_markup(const char* text, int size) { markup_.append(text, size); }
  void skip_entity(const char* /*name*/, int /*is_parameter*/) { refuse(kUnknownEntity); }

  void check_doctype(const char* /*name*/, const char* /*system*/, const char* /*public*/,
                     int has_declarations) {
    if (has_declarations != 0) refuse("its DOCTYPE declares entities or other things of its own");
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::vector<XmlElement> open_{1};  ///< The first holds the root.
  std::string markup_;
  size_t elements_ = 0;
  const char* refusal_ = nullptr;
};

std::string escaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\r", "&#13;"}});
}

}  // namespace

std::string XmlElement::operator[](std::string_view attribute) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute) return value;
  }
  return {};
}

void XmlElement::set(std::string_view attribute, std::string value) {
  const auto found =
      std::ranges::find_if(attributes, [&](const auto& one) { return one.first == attribute; });
  if (found == attributes.end()) {
    if (!value.empty()) attributes.emplace_back(attribute, std::move(value));
  } else if (value.empty()) {
    attributes.erase(found);
  } else {
    found->second = std::move(value);
  }
}

std::vector<const XmlElement*> XmlElement::all(std::string_view child) const {
  std::vector<const XmlElement*> found;
  for (const XmlElement& element : children) {
    if (element.name == child) found.push_back(&element);
  }
  return found;
}

XmlElement parse_xml(std::string_view bytes, const std::string& path) {
  if (bytes.size() > kMostXmlBytes)
    throw Error("cannot read " + path, "it is larger than 64 MiB", "split it into several files");
  return TreeBuilder().parse(bytes, path);
}

bool is_xml_text(std::string_view bytes) {
  const auto is_control = [](uint8_t c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
  return is_utf8(bytes) && std::ranges::none_of(bytes, is_control) &&
         bytes.find("\xef\xbf\xbe") == bytes.npos && bytes.find("\xef\xbf\xbf") == bytes.npos;
}

std::string xml_start_tag(const XmlElement& element) {
  std::string tag = '<' + element.name;
  for (const auto& [name, value] : element.attributes) {
    tag += fmt::format(
        " {}=\"{}\"", name,
        absl::StrReplaceAll(escaped(value), {{"\"", "&quot;"}, {"\n", "&#10;"}, {"\t", "&#9;"}}));
  }
  return tag + '>';
}

std::string to_xml(const XmlElement& element, size_t depth) {
  const std::string indent(2 * depth, ' ');
  std::string xml = indent + xml_start_tag(element);
  if (element.children.empty() && element.text.empty())
    return xml.insert(xml.size() - 1, "/") + '\n';
  xml += element.children.empty() ? escaped(element.text) : "\n";
  for (const XmlElement& child : element.children) xml += to_xml(child, depth + 1);
  return xml + fmt::format("{}</{}>\n", element.children.empty() ? "" : indent, element.name);
}

}  // namespace strait
