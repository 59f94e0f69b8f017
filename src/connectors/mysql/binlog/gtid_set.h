#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace strait::mysql {

/// The name of one transaction, in either server's terms.
struct Gtid {
  std::string origin;   ///< MySQL: the 16 bytes of a server's UUID, then any tag.
  uint32_t domain = 0;  ///< MariaDB, where `origin` is empty.
  uint32_t server = 0;  ///< Likewise.
  uint64_t number = 0;  ///< 0 for a transaction without a name.

  void append_text(std::string& out) const;
};

/// Transactions of MySQL, as ranges for each origin, or of MariaDB, as the last in each domain.
/// Methods throw MalformedBytes.
class GtidSet {
 public:
  /// As either server prints it.
  [[nodiscard]] static GtidSet parse(std::string_view text);

  /// The form of MySQL's protocol.
  [[nodiscard]] static GtidSet decode(std::string_view bytes);
  [[nodiscard]] std::string encode() const;

  /// False, changing nothing, when the set has it already or has a later one of its domain.
  bool add(const Gtid& gtid);

  [[nodiscard]] bool contains(const Gtid& gtid) const;
  [[nodiscard]] bool contains(const GtidSet& other) const;

  /// Grows with every add(). MariaDB's numbers may skip, and those skipped count too.
  [[nodiscard]] uint64_t count() const { return count_; }

  /// Equal sets give equal text, which the server and parse() accept.
  void append_text(std::string& out) const;
  [[nodiscard]] std::string text() const;

 private:
  struct Range {
    uint64_t first = 0;
    uint64_t last = 0;
  };
  struct Origin {
    std::string text;
    std::vector<Range> ranges;  ///< In order, with a gap after each.
  };
  struct Domain {
    uint32_t server = 0;
    uint64_t last = 0;
  };

  bool add_range(const std::string& origin, Range range);
  void parse_mysql_part(std::string_view part);
  void grow(uint64_t transactions);

  std::map<std::string, Origin> origins_;
  std::map<uint32_t, Domain> domains_;
  uint64_t count_ = 0;
};

}  // namespace strait::mysql
