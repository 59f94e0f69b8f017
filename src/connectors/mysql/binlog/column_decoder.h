#pragma once

#include "base/bytes.h"
#include "connectors/mysql/binlog/charsets.h"
#include "connectors/mysql/binlog/table_map.h"
#include "connectors/mysql/types.h"

namespace strait::mysql {

/// The type that a column has, as far as the log tells.
[[nodiscard]] DeclaredType type_in_log(const LoggedColumn& column, Charsets& charsets,
                                       Flavor flavor);

/// Turns one column's stored values into canonical ones. Methods throw MalformedBytes.
class ColumnDecoder {
 public:
  /// `declared` has the storage of type_in_log, and adds what the log leaves out.
  ColumnDecoder(LoggedColumn column, const DeclaredType& declared, Charsets& charsets);

  [[nodiscard]] const LoggedColumn& logged() const { return column_; }

  /// Takes one value's bytes off an image.
  [[nodiscard]] std::string_view take(ByteReader& image) const {
    return image.bytes(length_size_ == 0 ? fixed_size_ : read_length(image));
  }

  /// Returns a view of `stored`, of `scratch` or of this. Throws Unfollowable.
  [[nodiscard]] std::string_view decode(std::string_view stored, std::string& scratch) const;

 private:
  enum class Bytes { plain, padded, uuid, inet4, inet6 };

  [[nodiscard]] size_t read_length(ByteReader& image) const;
  std::string_view decode_string(std::string_view stored, std::string& scratch) const;
  void append_set(std::string& out, uint64_t members) const;

  LoggedColumn column_;  ///< Its labels are in UTF-8.
  size_t fixed_size_ = 0;
  size_t length_size_ = 0;
  Charset* charset_ = nullptr;
  Bytes bytes_ = Bytes::plain;
};

}  // namespace strait::mysql
