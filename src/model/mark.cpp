#include "model/mark.h"

#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/json_limits.h"

namespace strait {
namespace {

constexpr size_t kLongestMark = 4 << 10;

template <typename SomeMark, typename Visit>
void for_each_field(SomeMark& mark, const Visit& visit) {
  visit("user", mark.user);
  visit("tag", mark.tag);
  visit("tables", mark.tables);
  visit("mesh", mark.mesh);
  visit("repair", mark.is_repair);
  visit("fence", mark.fence);
  visit("clock", mark.clock);
  visit("epoch", mark.epoch);
  visit("from", mark.from);
  visit("seen", mark.seen);
  visit("needed", mark.needed);
  visit("reloaded", mark.reloaded);
}

}  // namespace

std::string serialize_mark(const Mark& mark) {
  auto json = nlohmann::json::object();
  for_each_field(mark, [&]<typename Field>(const char* name, const Field& field) {
    if (field != Field()) json[name] = field;
  });
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

Mark parse_mark(std::string_view json) try {
  if (json.size() > kLongestMark) throw MalformedBytes("a mark is longer than 4 KiB");
  const auto fields = parse_stored_json(json, "a mark");
  Mark mark;
  for_each_field(mark, [&](const char* name, auto& field) { field = fields.value(name, field); });
  return mark;
} catch (const nlohmann::json::exception&) {
  throw MalformedBytes("a mark is malformed");
}

std::optional<Mark> try_parse_mark(std::string_view json) try {
  return parse_mark(json);
} catch (const MalformedBytes&) {
  return std::nullopt;
}

MarkUse use_of_mark(std::string_view text, std::string_view mesh) {
  const std::optional<Mark> mark = text.empty() ? std::nullopt : try_parse_mark(text);
  if (!mark) return MarkUse::ignore;
  const bool is_of_mesh = !mesh.empty() && mark->mesh == mesh;
  if (mark->is_news()) return is_of_mesh ? MarkUse::news : MarkUse::ignore;
  return is_of_mesh ? MarkUse::writer_in_mesh : MarkUse::writer;
}

std::string repair_mark(std::string user) {
  return serialize_mark({.user = std::move(user), .tag = kDefaultTag, .is_repair = true});
}

}  // namespace strait
