#pragma once

#include <functional>

#include "connectors/mysql/binlog/column_decoder.h"
#include "connectors/mysql/binlog/rows.h"
#include "connectors/mysql/source/table_facts.h"

namespace strait::mysql {

/// A table as one table map shows it, and the decoding of its rows. Methods throw MalformedBytes,
/// or Unfollowable.
class LoggedTable {
 public:
  struct Sources {
    Flavor flavor;
    Charsets& charsets;
    const TableFacts& facts;
    std::string_view position;
    bool keeps_old_rows;

    /// The table's columns now, for those that `facts` no longer describes.
    std::function<std::vector<DeclaredColumn>()> read_columns;
  };

  LoggedTable(const TableName& name, TableMap map, const Sources& sources);

  [[nodiscard]] const SchemaRef& schema() const { return schema_; }

  /// Appends a record for each row.
  void decode(const RowsEvent& rows, SchemaSlot slot, ChunkBuilder& out);

 private:
  static constexpr size_t kLeftOut = SIZE_MAX;

  struct Field {
    ColumnDecoder decoder;
    size_t index = kLeftOut;  ///< In the schema.
    bool in_old_row = false;
    bool has_default = false;
    std::optional<std::string> default_value;
  };

  struct Image {
    std::vector<Value> stored;  ///< For each field.
    std::vector<Value> values;  ///< For each column of the schema.
    std::vector<std::string> scratch;
  };

  void read_image(ByteReader& bytes, std::string_view present, Image& image) const;
  std::string_view read_json_marks(ByteReader& bytes) const;
  void convert(size_t field, Image& image) const;
  [[nodiscard]] bool has_whole_old_rows() const {
    return schema_->key.empty() || schema_->whole_old_rows;
  }
  [[nodiscard]] bool changes_key() const;
  void convert_before();
  void convert_after(std::string_view json_marks);
  void fill_defaults();

  SchemaRef schema_;
  std::vector<Field> fields_;
  size_t json_fields_ = 0;
  Image before_;
  Image after_;
};

}  // namespace strait::mysql
