// Under binlog_row_value_options = PARTIAL_JSON, an update logs a list of changes to a document,
// each an operation, a path such as $.a[1]."b c", and unless it removes, a value.

#include <charconv>
#include <nlohmann/json.hpp>

#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/json.h"
#include "connectors/mysql/binlog/wire.h"

namespace strait::mysql {
namespace {

enum class Operation : uint8_t { replace, insert, remove };

[[noreturn]] void refuse() {
  throw Unfollowable("has a partial JSON update that does not fit its old value");
}

struct Leg {
  std::optional<std::string> key;
  uint64_t index = 0;
  bool from_end = false;
};

std::string take_key(std::string_view& path) {
  size_t end = std::min(path.find_first_of(".["), path.size());
  const bool quoted = path.starts_with('"');
  if (quoted) {
    for (end = 1; end < path.size() && path[end] != '"';) end += path[end] == '\\' ? 2 : 1;
    if (end++ >= path.size()) refuse();
  }
  const std::string_view text = path.substr(0, end);
  path.remove_prefix(end);
  if (!quoted) return std::string(text);
  const auto key = nlohmann::json::parse(text, nullptr, false);
  if (!key.is_string()) refuse();
  return key;
}

Leg take_leg(std::string_view& path) {
  const auto skip = [&](std::string_view text) {
    const bool found = path.starts_with(text);
    if (found) path.remove_prefix(text.size());
    return found;
  };
  if (skip(".")) return {take_key(path)};
  if (!skip("[")) refuse();
  Leg leg{.from_end = skip("last")};
  if (!leg.from_end || skip("-")) {
    const auto [end, error] = std::from_chars(path.begin(), path.end(), leg.index);
    if (error != std::errc()) refuse();
    path.remove_prefix(end - path.begin());
  }
  if (!skip("]")) refuse();
  return leg;
}

class Patcher {
 public:
  Patcher(std::string_view document, size_t input_size)
      : root_(JsonValue::of_document(document)), budget_(input_size) {}

  [[nodiscard]] const JsonValue& root() const { return root_; }

  void apply(Operation operation, std::string_view path, JsonValue value) {
    if (!path.starts_with('$')) refuse();
    path.remove_prefix(1);
    JsonValue* at = &root_;
    for (int depth = 0; !path.empty(); ++depth) {
      if (depth > JsonValue::kDeepest) refuse();
      const Leg leg = take_leg(path);
      // Any other value counts as an array of one.
      if (!leg.key && !at->is_array() && leg.index == 0) continue;
      const auto [members, member, found] = locate(*at, leg);
      if (path.empty() && operation == Operation::insert && !(found && leg.key)) {
        value.key = leg.key.value_or("");
        members.insert(member, std::move(value));
        return;
      }
      if (!found) refuse();
      if (path.empty() && operation == Operation::remove) {
        members.erase(member);
        return;
      }
      at = &*member;
    }
    if (operation != Operation::replace) refuse();
    value.key = std::move(at->key);
    *at = std::move(value);
  }

 private:
  struct Place {
    std::vector<JsonValue>& members;
    std::vector<JsonValue>::iterator member;  ///< Or where it would go.
    bool found;
  };

  Place locate(JsonValue& container, const Leg& leg) {
    if (leg.key ? !container.is_object() : !container.is_array()) refuse();
    const bool was_open = container.members.has_value();
    std::vector<JsonValue>& members = container.open();
    for (size_t i = 0; !was_open && i < members.size(); ++i) {
      if (members[i].key.size() >= budget_) refuse();
      budget_ -= members[i].key.size() + 1;
    }
    if (leg.key) {
      const auto order = [](std::string_view key) { return std::pair(key.size(), key); };
      const auto member = std::partition_point(members.begin(), members.end(), [&](const auto& m) {
        return order(m.key) < order(*leg.key);
      });
      return {members, member, member != members.end() && member->key == *leg.key};
    }
    if (leg.index >= members.size()) {
      return {members, leg.from_end ? members.begin() : members.end(), false};
    }
    return {members, leg.from_end ? members.end() - 1 - leg.index : members.begin() + leg.index,
            true};
  }

  JsonValue root_;
  size_t budget_;  ///< Bounds what is opened, even if offsets overlap.
};

}  // namespace

void append_patched_json(std::string& out, std::string_view document, std::string_view changes) {
  const size_t input_size = document.size() + changes.size();
  Patcher patcher(document, input_size);
  for (ByteReader fields(changes); !fields.empty();) {
    const auto operation = static_cast<Operation>(fields.byte());
    if (operation > Operation::remove) throw MalformedBytes("a JSON change is of an unknown kind");
    const std::string_view path = read_packed_bytes(fields);
    patcher.apply(
        operation, path,
        JsonValue::of_document(operation == Operation::remove ? "" : read_packed_bytes(fields)));
  }
  patcher.root().append_text(out, input_size);
}

}  // namespace strait::mysql
