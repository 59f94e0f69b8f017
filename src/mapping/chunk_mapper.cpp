#include "mapping/chunk_mapper.h"

#include <fmt/core.h>

#include <algorithm>

#include "mapping/captured_change.h"

namespace strait {
namespace {

/// GETBEFORECOLS and LOGALLSUPCOLS outrank the toggles.
bool drops_old_values(const TableRule& rule, RecordKind kind) {
  return !rule.wants_old_rows &&
         (kind == RecordKind::remove ? rule.toggles[Toggle::compress_deletes]
                                     : rule.toggles.is_turned_off(Toggle::update_befores));
}

bool drops_old_values(const TableRule& rule) {
  return drops_old_values(rule, RecordKind::update) || drops_old_values(rule, RecordKind::remove);
}

void keep_only_key(std::span<Value> row, const TableSchema& table) {
  for (size_t i = 0; i < row.size(); ++i) {
    if (std::ranges::count(table.key, i) == 0) row[i] = Value::absent();
  }
}

/// A table without a key keeps all its values.
void compress(const TableRule& rule, const TableSchema& table, std::span<Value> before,
              std::span<Value> after) {
  if (table.key.empty() || before.empty()) return;
  for (size_t i = 0; i < after.size() && rule.toggles[Toggle::compress_updates]; ++i) {
    if (after[i] == before[i] && std::ranges::count(table.key, i) == 0) after[i] = Value::absent();
  }
  if (drops_old_values(rule, after.empty() ? RecordKind::remove : RecordKind::update))
    keep_only_key(before, table);
}

bool leaves_nothing_out(const DdlClause& clause) {
  return clause.includes && clause.operation.empty() && clause.object_type.empty() &&
         !clause.name && clause.scope != DdlClause::Scope::unmapped &&
         clause.scope != DdlClause::Scope::other;
}

}  // namespace

SchemaRef captured_schema(const RowMapper& mapper, const TableName& name) {
  const SchemaRef& columns = mapper.columns().schema();
  TableSchema schema = *columns;
  if (mapper.rule().target) schema.name = name;
  schema.whole_old_rows &= !drops_old_values(mapper.rule());
  return schema == *columns ? columns : std::make_shared<TableSchema>(std::move(schema));
}

ChunkMapper::ChunkMapper(const RuleSet& rules, size_t trail,
                         const std::map<TableId, TableName>& tables, Environment& environment,
                         DiscardFile& discards)
    : rules_(rules),
      trail_(trail),
      tables_(tables),
      environment_(environment),
      discards_(discards) {
  names_.reserve(tables.size());
  for (const auto& [id, name] : tables) names_.push_back(name);
}

bool ChunkMapper::changes_nothing() const {
  const auto is_plain = [&](const TableRule& rule) {
    if (rule.trail != trail_) return true;
    const Toggles& on = rule.toggles;
    return !rule.target && !rule.has_column_map && rule.key_columns.empty() &&
           rule.listed_columns.empty() && rule.filters.empty() && rule.tokens.empty() &&
           rule.lookups.empty() && rule.events.empty() && rule.keeps_operations() &&
           on[Toggle::truncates] && on[Toggle::applications] && !on[Toggle::trim_var_spaces] &&
           !on[Toggle::compress_updates] && !drops_old_values(rule);
  };
  return !rules_.loops.is_given() && rules_.ddl.takes_applications &&
         std::ranges::all_of(rules_.rules, is_plain) &&
         std::ranges::all_of(rules_.ddl.clauses, leaves_nothing_out) &&
         std::ranges::all_of(rules_.rules, [&](const TableRule& rule) {
           return rule.trail == trail_ || !rules_.ddl.is_given;
         });
}

void ChunkMapper::use_schemas(const std::shared_ptr<const SchemaSet>& schemas) {
  if (!schemas || schemas == input_) return;
  if (tables_.empty()) {
    names_.clear();
    for (const SchemaRef& schema : *schemas) {
      if (schema) names_.push_back(schema->name);
    }
  }
  auto mapped = std::make_shared<SchemaSet>(output_ ? *output_ : SchemaSet());
  by_slot_.resize(std::max(by_slot_.size(), schemas->size()));
  for (size_t slot = 0; slot < schemas->size(); ++slot) {
    const SchemaRef& schema = (*schemas)[slot];
    if (!schema || (input_ && slot < input_->size() && (*input_)[slot] == schema)) continue;
    unusable_.erase(slot);
    try {
      open(schema, by_slot_[slot], *mapped);
    } catch (const Error& error) {
      unusable_.emplace(slot, error);
    }
  }
  input_ = schemas;
  output_ = std::move(mapped);
}

void ChunkMapper::open(const SchemaRef& schema, std::deque<Outlet>& opened, SchemaSet& mapped) {
  std::vector<SchemaSlot> free_slots;
  for (; !opened.empty(); opened.pop_back()) free_slots.push_back(opened.back().slot);
  const auto known = tables_.find(schema->id);
  for (Route& route : find_captures(rules_, known == tables_.end() ? schema->name : known->second,
                                    names_, trail_)) {
    if (free_slots.empty()) {
      free_slots.push_back(static_cast<SchemaSlot>(mapped.size()));
      mapped.emplace_back();
    }
    const TableRule& rule = *route.rule;
    Outlet& outlet = opened.emplace_back(std::move(route), free_slots.back());
    free_slots.pop_back();
    mapped[outlet.slot] =
        captured_schema(outlet.mapper.emplace(schema, rule, nullptr, rules_), outlet.route.target);
  }
}

std::deque<ChunkMapper::Outlet>& ChunkMapper::outlets(SchemaSlot slot) {
  if (unusable_.contains(slot)) throw Error(unusable_.at(slot));
  return by_slot_[slot];
}

Chunk ChunkMapper::map(const Chunk& chunk, std::string_view& rest, bool commit_follows) {
  use_schemas(chunk.schemas);
  RecordReader records(rest, chunk.schemas.get());
  while (const Record* record = records.next()) {
    rest = records.rest();
    context.is_last =
        rest.empty() ? commit_follows : rest.front() == static_cast<char>(RecordKind::commit);
    pass(*record, records.encoded());
    if (record->kind == RecordKind::commit && events.commit_after) break;
  }
  arena_.clear();
  Chunk mapped = builder_.take();
  mapped.schemas = output_;
  return mapped;
}

void ChunkMapper::pass(const Record& record, std::string_view encoded) {
  if (record.kind == RecordKind::begin) {
    position_ = record.transaction.position;
    context.transaction = {position_, record.transaction.csn, record.transaction.transaction_id,
                           record.transaction.commit_time};
    context.is_first = true;
    origin_.begin();
    context.is_replicated = origin_.is_replicated();
    skips_transaction_ = position_ < resume_;
    if (!skips_transaction_) resume_.clear();
  } else if (record.kind == RecordKind::progress) {
    if (record.position > resume_) builder_.progress(record.position);
    return;
  }
  if (skips_transaction_) return;
  switch (record.kind) {
    case RecordKind::begin:
    case RecordKind::counter:
    case RecordKind::heartbeat: return builder_.append_encoded(encoded);
    case RecordKind::mark:
      origin_.note(parse_mark(record.text));
      context.is_replicated = origin_.is_replicated();
      return builder_.append_encoded(encoded);
    case RecordKind::ddl:
      if (rules_.ddl.takes_origin(context.is_replicated)) pass_ddl(record);
      return;
    case RecordKind::commit: return builder_.commit(record.position);
    case RecordKind::reshape:
      for (const Outlet& to : outlets(record.slot)) builder_.reshape(to.slot);
      return;
    case RecordKind::diverge:
      for (const Outlet& to : outlets(record.slot)) {
        if (to.route.rule->toggles.takes_origin(context.is_replicated))
          builder_.diverge(to.slot, record.text);
      }
      return;
    case RecordKind::truncate: {
      std::vector<SchemaSlot> slots;
      for (const SchemaSlot slot : record.slots) {
        for (const Outlet& to : outlets(slot)) {
          if (!to.route.rule->toggles[Toggle::truncates] ||
              !to.route.rule->toggles.takes_origin(context.is_replicated) ||
              !to.mapper->takes_truncate(context, environment_))
            continue;
          require_own_name(to);
          slots.push_back(to.slot);
        }
      }
      if (!slots.empty() && !events.ignores(position_)) builder_.truncate(slots);
      break;
    }
    default:
      ++context.ordinal;
      for (Outlet& to : outlets(record.slot)) {
        const Toggles& on = to.route.rule->toggles;
        if (on.takes(record.kind) && on.takes_origin(context.is_replicated) &&
            !events.ignores(position_))
          pass_change(to, record);
      }
  }
  context.is_first = false;
}

void ChunkMapper::pass_ddl(const Record& record) {
  SchemaChange change = parse_change(record.text);
  const TableSchema& first = change.table();
  const auto known = tables_.find(first.id);
  const TableName& name = known == tables_.end() ? first.name : known->second;
  change.left_out.merge(rules_.ddl.left_out(first.name, true, rules_.exact_names));
  const auto add_slot = [&](const TableSchema& schema) {
    auto extended = std::make_shared<SchemaSet>(*output_);
    extended->push_back(std::make_shared<TableSchema>(schema));
    output_ = std::move(extended);
    return static_cast<SchemaSlot>(output_->size() - 1);
  };
  const std::vector<Route> routes = find_captures(rules_, name, names_, trail_);
  const bool keeps_statement =
      known != tables_.end() && change.after && change.after->schema.id == first.id;
  for (const Route& route : routes) {
    if (change.renames_table() && !keeps_statement)
      require_statement_for_new_name(change, route, rules_);
    const SchemaChange captured = captured_change(change, route, rules_);
    builder_.ddl(add_slot(captured.table()), serialize_change(captured));
  }
  if (!routes.empty() || !rules_.ddl.is_given) return;
  // It goes to every trail, but shows no more of the table than the trail with its rows does.
  for (const TableRule& rule : rules_.rules) {
    for (const Route& route : find_captures(rules_, name, names_, rule.trail)) {
      SchemaChange captured = captured_change(change, route, rules_);
      captured.rows_are_elsewhere = true;
      return builder_.ddl(add_slot(captured.table()), serialize_change(captured));
    }
  }
}

/// A Replicat could not tell that the truncate is of a part of its table.
void ChunkMapper::require_own_name(const Outlet& to) const {
  const TableSchema& input = *to.mapper->input();
  const auto known = tables_.find(input.id);
  const auto takes_its_name = [&](const TableName& table) {
    return table != (known == tables_.end() ? input.name : known->second) &&
           std::ranges::count(find_captures(rules_, table, names_, trail_), to.route.target,
                              &Route::target) > 0;
  };
  const bool renames = std::ranges::any_of(
      rules_.rules, [](const TableRule& rule) { return rule.target.has_value(); });
  const bool is_shared = renames && std::ranges::any_of(names_, takes_its_name);
  if (!is_shared && !to.mapper->filtered_by().range) return;
  throw Error("cannot capture the truncate of " + to.mapper->input()->name.display(),
              fmt::format("{} also takes rows from {}", to.route.target.display(),
                          is_shared ? "other tables" : "other ranges"),
              fmt::format("delete the rows on the target by hand, and put IGNORETRUNCATES before "
                          "the statement at {}",
                          to.route.rule->place.text));
}

void ChunkMapper::pass_change(Outlet& to, const Record& record) {
  RowMapper& mapper = *to.mapper;
  const auto discard = [&](Discard::Kind kind, const Error& why) {
    discards_.add(kind, to.route, mapper.input(), record, context, why);
  };
  Frame frame{record, context, environment_, arena_};
  mapper.decode(frame);
  notes_.clear();
  try {
    const RowMapper::Verdict verdict = mapper.screen(frame, events, notes_);
    if (verdict == RowMapper::Verdict::lacks_column) {
      if (!context.is_load) discard(Discard::Kind::capture, mapper.lacking_column());
    } else if (verdict != RowMapper::Verdict::dropped) {
      write_change(to, frame, verdict);
    }
  } catch (const BadExpression& problem) {
    throw unusable(problem);
  } catch (const Error& error) {
    const ErrorResponse::Action action = mapper.rule().errors.respond(error).action;
    if (action != ErrorResponse::Action::discard && action != ErrorResponse::Action::ignore) throw;
    if (action == ErrorResponse::Action::discard) discard(Discard::Kind::capture, error);
  }
  for (const Error& note : notes_) discard(Discard::Kind::note, note);
}

void ChunkMapper::write_change(Outlet& to, Frame& frame, RowMapper::Verdict verdict) {
  const RowMapper& mapper = *to.mapper;
  const ColumnMap& columns = mapper.columns();
  RecordKind kind = frame.record.kind;
  if (verdict != RowMapper::Verdict::passes)
    kind = verdict == RowMapper::Verdict::enters ? RecordKind::insert : RecordKind::remove;
  // Without an old row, an update would claim that its key did not change.
  if (kind == RecordKind::update && frame.before == nullptr && !columns.match_follows_from_key())
    throw old_row_unknown(*mapper.input(), mapper.rule());
  const std::string tokens = mapper.tokens(frame);
  const auto image = [&](Value* row, bool wanted) {
    if (row == nullptr || !wanted) return std::span<Value>();
    frame.row = row;
    return std::span(columns.is_identity() ? row : columns.map(frame), columns.outputs().size());
  };
  const std::span<Value> after = image(frame.after, kind != RecordKind::remove);
  const std::span<Value> before = image(frame.before, kind != RecordKind::insert);
  compress(mapper.rule(), *columns.schema(), before, after);
  builder_.change(kind, to.slot, before, after, tokens);
  if (rules_.keeps_statistics) environment_.memory.count(mapper.input()->name, kind);
}

}  // namespace strait
