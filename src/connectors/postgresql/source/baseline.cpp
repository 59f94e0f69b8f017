#include "connectors/postgresql/source/baseline.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "connectors/postgresql/sql.h"
#include "model/model_json.h"

namespace strait::postgresql {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableFacts::Column, number, type, modifier, version, generated,
                                   filled, unrepeatable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableFacts::Leaf, file, listing, logged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableFacts, digest, publication, listing, partitioned,
                                   is_partition, columns, leaves, enum_labels)

namespace {

constexpr const char* kBaselinePrefix = "baseline/";
constexpr const char* kComingPrefix = "coming/";
constexpr const char* kOwnerPrefix = "owner/";

/// Builds TableFacts as JSON, in which a map with numbers for keys is an array of pairs.
constexpr const char* kFacts = R"(
WITH pub AS (SELECT oid, concat(oid, '/', xmin) AS version FROM pg_publication WHERE pubname = $1),
described AS MATERIALIZED (
SELECT id, known, jsonb_build_object(
  'publication', coalesce((SELECT version FROM pub), ''),
  'listing', coalesce((SELECT oid::int8 FROM pg_publication_rel
                       WHERE prrelid = id AND prpubid = (SELECT oid FROM pub)), 0),
  'partitioned', EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = id),
  'is_partition', EXISTS (SELECT FROM pg_class WHERE oid = id AND relispartition),
  'columns', (
    SELECT coalesce(jsonb_object_agg(attname, jsonb_build_object(
      'number', attnum, 'type', atttypid::int8, 'modifier', atttypmod, 'version', a.xmin::text,
      'generated', attgenerated <> '', 'filled', atthasmissing,
      'unrepeatable', attidentity <> '' OR (atthasdef AND EXISTS (
        SELECT FROM pg_attrdef WHERE adrelid = id AND adnum = attnum AND (
          adbin::text LIKE '%SQLVALUEFUNCTION%' OR EXISTS (
            SELECT FROM regexp_matches(adbin::text, 'funcid (\d+)', 'g') called
            WHERE (SELECT provolatile FROM pg_proc WHERE oid = called[1]::oid) <> 'i')))))), '{}')
    FROM pg_attribute a WHERE attrelid = id AND attnum > 0 AND NOT attisdropped),
  'leaves', (
    WITH RECURSIVE tree (member) AS (
      SELECT id UNION ALL
      SELECT inhrelid FROM tree JOIN pg_partitioned_table ON partrelid = member
                                JOIN pg_inherits ON inhparent = member)
    SELECT coalesce(jsonb_agg(jsonb_build_array(c.oid::int8, jsonb_build_object(
      'file', relfilenode::int8, 'logged', relpersistence = 'p' AND relkind = 'r',
      'listing', coalesce((SELECT oid::int8 FROM pg_publication_rel
                           WHERE prrelid = c.oid AND prpubid = (SELECT oid FROM pub)), 0),
      'identity', relreplident,
      'keys', ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = c.oid AND indisunique
                    ORDER BY 1))) ORDER BY c.oid), '[]')
    FROM pg_class c WHERE c.oid = ANY (ARRAY(SELECT member FROM tree)) AND relkind <> 'p'),
  'enum_labels', (
    SELECT coalesce(jsonb_agg(jsonb_build_array(oid::int8, enumlabel) ORDER BY oid), '[]')
    FROM pg_enum WHERE enumtypid = ANY (ARRAY(
      SELECT unnest(ARRAY[t.oid, typelem, typbasetype])
      FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
      WHERE attrelid = id AND attnum > 0 AND atttypid >= 10000)))) AS facts
FROM unnest($2::oid[], $3::text[]) watched (id, known))
SELECT id, facts || jsonb_build_object('digest', digest)
FROM described, encode(sha224(convert_to(facts::text, 'UTF8')), 'hex') digest
WHERE digest <> known)";

Error damaged_notes() {
  return {"cannot read the home's notes on the source's tables", "they are damaged",
          "restore the home, or run `strait remove` and start afresh"};
}

uint64_t stored_number(const std::string& digits) {
  if (uint64_t number = 0; absl::SimpleAtoi(digits, &number)) return number;
  throw damaged_notes();
}

Baseline parse_baseline(const std::string& text) try {
  const nlohmann::json json = parse_shallow_json(text, "a baseline");
  return {json.at("schema"), json.at("facts")};
} catch (const nlohmann::json::exception&) {
  throw damaged_notes();
} catch (const MalformedBytes&) {
  throw damaged_notes();
}

std::string serialize_baseline(const Baseline& baseline) {
  return nlohmann::json{{"schema", baseline.schema}, {"facts", baseline.facts}}.dump();
}

}  // namespace

ShapeQuery facts_query(const std::string& publication) {
  return {"facts",
          absl::StrReplaceAll(kFacts, {{"$1", literal(publication)},
                                       {"$2::oid[]", "ARRAY[$1]"},
                                       {"$3::text[]", "ARRAY['none']"}}),
          2};
}

TableFacts facts_in(const Shape& shape) {
  return parse_shallow_json(shape(facts_query("")).front().text(1), "a table's shape");
}

std::map<TableId, TableFacts> read_changed_facts(Connection& connection,
                                                 const std::string& publication,
                                                 const std::map<TableId, std::string>& digests) {
  std::vector<TableId> tables;
  std::vector<std::string> known;
  for (const auto& [table, digest] : digests) {
    tables.push_back(table);
    known.push_back(digest.empty() ? "none" : digest);
  }
  std::map<TableId, TableFacts> changed;
  for (const auto& row : connection.query_catalog(
           "read the catalog", kFacts, {publication, number_array(tables), number_array(known)})) {
    changed[row.oid(0)] = nlohmann::json::parse(row.text(1));
  }
  return changed;
}

TableFacts read_facts(Connection& connection, const std::string& publication, TableId table) {
  return read_changed_facts(connection, publication, {{table, ""}}).at(table);
}

Baselines load_baselines(Ledger& ledger) {
  Baselines baselines;
  for (const auto& [table, text] : ledger.list(kBaselinePrefix)) {
    baselines[stored_number(table)] = parse_baseline(text);
  }
  return baselines;
}

void store_baseline(Ledger::Changes& changes, TableId table, const Baseline* baseline) {
  auto& entry = changes[kBaselinePrefix + std::to_string(table)];
  entry.reset();
  if (baseline != nullptr) entry = serialize_baseline(*baseline);
}

void store_coming_baseline(Ledger::Changes& changes, Lsn commit, TableId table,
                           const Baseline* baseline) {
  changes[fmt::format("{}{:016x}/{}", kComingPrefix, commit, table)] =
      baseline == nullptr ? "" : serialize_baseline(*baseline);
}

void settle_coming_baselines(Ledger& ledger, Lsn durable, bool forgets_rest) {
  Ledger::Changes changes;
  for (const auto& [key, text] : ledger.list(kComingPrefix)) {
    const bool is_durable = std::stoull(key, nullptr, 16) < durable;
    if (is_durable || forgets_rest) changes[kComingPrefix + key] = std::nullopt;
    if (!is_durable) continue;
    const std::string table = key.substr(key.find('/') + 1);
    const auto [entry, is_first] = changes.try_emplace(kBaselinePrefix + table);
    if (const auto earlier = is_first ? ledger.get(entry->first) : entry->second) {
      for (const auto& [leaf, facts] : parse_baseline(*earlier).facts.leaves) {
        std::optional<std::string>& owner = changes[kOwnerPrefix + std::to_string(leaf)];
        if (!owner || *owner == table) owner = "0";
      }
    }
    entry->second = text.empty() ? std::nullopt : std::optional(text);
    if (text.empty()) continue;
    for (const auto& [leaf, facts] : parse_baseline(text).facts.leaves)
      store_owner(changes, leaf, std::stoull(table));
  }
  if (!changes.empty()) ledger.update(changes);
}

std::map<Oid, TableId> load_owners(Ledger& ledger) {
  std::map<Oid, TableId> owners;
  for (const auto& [relation, table] : ledger.list(kOwnerPrefix)) {
    owners[static_cast<Oid>(stored_number(relation))] = stored_number(table);
  }
  return owners;
}

void store_owner(Ledger::Changes& changes, Oid relation, TableId table) {
  changes[kOwnerPrefix + std::to_string(relation)] = std::to_string(table);
}

}  // namespace strait::postgresql
