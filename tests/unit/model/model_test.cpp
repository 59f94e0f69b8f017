#include <gtest/gtest.h>

#include "model/chunk.h"

namespace strait {
namespace {

TableSchema orders() {
  return {UINT64_MAX,
          {"shop", "Bestellungen \"ü\""},
          {{1, "id", {LogicalType::integer, "bigint", 64}, false},
           {3, "total", {LogicalType::decimal, "numeric(10,-2)", 10, -2}},
           {4, "note", {LogicalType::text, "text"}},
           {5, "shape", {LogicalType::other, "polygon"}}},
          {0}};
}

Chunk with_orders(ChunkBuilder& builder) {
  Chunk chunk = builder.take();
  chunk.schemas = std::make_shared<const SchemaSet>(
      SchemaSet{nullptr, std::make_shared<const TableSchema>(orders())});
  return chunk;
}

TEST(Schema, SurvivesSerialization) {
  EXPECT_EQ(parse_schema(serialize_schema(orders())), orders());
}

TEST(Schema, IsRefusedWhenMalformed) {
  TableSchema bad_key = orders();
  bad_key.key = {4};
  std::string bad_type = serialize_schema(orders());
  bad_type.replace(bad_type.find("decimal"), 7, "quantum");
  for (const std::string& json : {serialize_schema(bad_key), bad_type, std::string("{}"),
                                  std::string("{"), std::string(100'000, '[')}) {
    EXPECT_THROW((void)parse_schema(json), MalformedBytes);
  }
}

TEST(Chunk, KeepsNullAbsentAndEmptyApart) {
  const std::string long_text(300, '\0');
  const std::vector<Value> row{Value(long_text), Value::null(), Value(""), Value::absent()};
  ChunkBuilder builder;
  builder.change(RecordKind::update, 1, {}, row, "tokens");
  const Chunk chunk = with_orders(builder);
  RecordReader reader(chunk);
  const Record& record = *reader.next();
  std::vector<Value> decoded(4);
  decode_row(record.after, decoded);
  EXPECT_EQ(decoded, row);
  EXPECT_EQ(record.before, "");
  EXPECT_EQ(record.tokens, "tokens");
  for (const size_t columns : {3, 5}) {
    decoded.resize(columns);
    EXPECT_THROW(decode_row(record.after, decoded), MalformedBytes);
  }
}

TEST(Chunk, ReturnsEachKindOfRecordWithItsFields) {
  const std::vector<SchemaSlot> slots{1, 1};
  ChunkBuilder builder;
  builder.begin({"at", 7, 8, -9, "node", "there"});
  builder.truncate(slots);
  builder.reshape(1);
  builder.diverge(1, "rewritten");
  builder.heartbeat({5, 6});
  builder.commit("after");
  builder.progress("later");
  const Chunk chunk = with_orders(builder);
  RecordReader reader(chunk);
  const TransactionHeader header = reader.next()->transaction;
  EXPECT_EQ(std::tuple(header.position, header.csn, header.transaction_id, header.commit_time,
                       header.origin_node, header.origin_position),
            std::tuple("at", 7U, 8U, -9, "node", "there"));
  EXPECT_EQ(reader.next()->slots, slots);
  EXPECT_EQ(reader.next()->kind, RecordKind::reshape);
  EXPECT_EQ(reader.next()->text, "rewritten");
  EXPECT_EQ(reader.next()->heartbeat.sent_at, 6);
  EXPECT_EQ(reader.next()->position, "after");
  EXPECT_EQ(reader.next()->kind, RecordKind::progress);
  EXPECT_EQ(reader.next(), nullptr);
}

TEST(Chunk, KnowsWhereItsLastCommitEnds) {
  ChunkBuilder builder;
  builder.begin({"1"});
  builder.commit("2");
  const size_t committed = builder.size();
  builder.begin({"3"});
  const Chunk chunk = builder.take();
  EXPECT_EQ(chunk.committed_size, committed);
  EXPECT_EQ(chunk.resume, "2");
  EXPECT_FALSE(chunk.ends_between_transactions());
  EXPECT_EQ(builder.size(), 0);
}

TEST(Chunk, RefusesCutRecordsUnknownKindsAndUndescribedTables) {
  ChunkBuilder builder;
  builder.diverge(1, "rewritten");
  Chunk chunk = with_orders(builder);
  for (chunk.records.pop_back(); !chunk.records.empty(); chunk.records.pop_back()) {
    EXPECT_THROW((void)RecordReader(chunk).next(), MalformedBytes);
  }
  chunk.records = "?";
  EXPECT_THROW((void)RecordReader(chunk).next(), MalformedBytes);
  for (const SchemaSlot slot : {0, 2}) {
    builder.reshape(slot);
    chunk = with_orders(builder);
    EXPECT_THROW((void)RecordReader(chunk).next(), MalformedBytes);
  }
}

}  // namespace
}  // namespace strait
