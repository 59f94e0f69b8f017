#pragma once

#include <functional>

#include "connectors/postgresql/connection.h"
#include "engine/target.h"

namespace strait::postgresql {

/// Runs the statements that define part of a table.
class Definer {
 public:
  Definer(Connection& connection, const TablePlan& plan)
      : connection_(connection), plan_(plan), action_("define table " + plan.target.display()) {}

  /// All or nothing: in a transaction of its own, or under a savepoint of the one that is open.
  /// `lock` makes `body` see whatever the session of a killed process was still doing.
  void transaction(const std::string& lock, const std::function<void()>& body);
  void with_table_locked(const std::function<void()>& body);

  Result query(const std::string& sql, const Connection::Parameters& parameters = {}) {
    return connection_.query(action_, sql, parameters);
  }

  void require(const std::string& what, const std::string& statement);

  /// For what a copy of the rows is whole without. Returns whether it was created.
  bool attempt(const std::string& what, const std::string& statement);

  bool create(bool required, const std::string& what, const std::string& statement);

  void alter_table(const NativeAlteration& alteration) {
    attempt(of_table(alteration.description), altering(alteration.clause));
  }

  [[nodiscard]] std::string altering(std::string_view clause) const;
  [[nodiscard]] std::string of_table(std::string_view part) const;
  [[nodiscard]] bool has_constraint(const std::string& name);

  /// Returns the statements that hand the new sequences to their columns, once those exist.
  [[nodiscard]] std::string create_prerequisites();

  /// Gives the enums that the target has the labels that they lack.
  void extend_enums();

  /// The name that the table has the index under, or else nullopt.
  [[nodiscard]] std::optional<std::string> name_of(const IndexDefinition& index);
  void build_index(const IndexDefinition& index);

  /// A column's declaration as this server takes it.
  [[nodiscard]] std::string declaration(const NativeColumn& column) const;

 private:
  [[nodiscard]] Result index_names(const IndexDefinition& index);

  Connection& connection_;
  const TablePlan& plan_;
  std::string action_;
};

}  // namespace strait::postgresql
