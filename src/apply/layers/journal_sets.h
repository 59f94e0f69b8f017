#pragma once

#include "apply/own_table.h"

namespace strait {

/// The sets of journals in a database, and their subscribers. Every row of a set's journals has a
/// window id of its own, which rises in commit order. A subscriber's window is the ids above its
/// `consumed` and up to its `locked`.
class JournalSets {
 public:
  struct Subscriber {
    std::string name;
    int64_t consumed = 0;
    int64_t locked = 0;
  };

  struct Set {
    int64_t last = 0;     ///< Of the rows that are committed.
    int64_t current = 0;  ///< As far as the window was extended.
    std::vector<Subscriber> subscribers;
  };

  explicit JournalSets(Target& target);

  // For apply. The first two may commit.

  /// Puts the journal of a table with this schema into the set, and gives it its views.
  void publish(const std::string& set, const TableName& journal, const TableSchema& source);
  void withdraw(const TableName& journal);

  /// The one that the journal was published in, if any.
  [[nodiscard]] std::optional<std::string> set_of(const TableName& journal);

  /// Locks the set for the transaction, and returns its last id.
  [[nodiscard]] int64_t claim(const std::string& set);
  void set_last(const std::string& set, int64_t last);

  // For subscribers, outside a transaction. Each throws when the set or the subscriber is missing.

  [[nodiscard]] Set describe(const std::string& set);
  void subscribe(const std::string& set, const std::string& subscriber);
  void unsubscribe(const std::string& set, const std::string& subscriber);
  void extend(const std::string& set);

  /// A window that was locked and not unlocked stays as it is.
  void lock(const std::string& set, const std::string& subscriber);
  void unlock(const std::string& set, const std::string& subscriber);

  /// Deletes what every subscriber has consumed, and returns the id up to which it did.
  int64_t purge(const std::string& set);

 private:
  void create_tables();
  void require_set(const std::string& set);
  void require_subscriber(const std::string& set, const std::string& subscriber);
  void create_view(const TableName& view, const std::string& set, const TableName& journal,
                   const TableSchema& source, bool is_locked);
  [[nodiscard]] TableName name_of(const char* table) const;
  [[nodiscard]] TableName view_of(const TableName& journal, const char* prefix) const;

  Target& target_;
  const TargetTraits traits_;
  const std::string sets_;
  const std::string subscribers_;
  const std::string members_;
};

/// The copy that a journal stands beside.
[[nodiscard]] TableName copy_of_journal(TableName journal);

}  // namespace strait
