#pragma once

#include <optional>
#include <span>
#include <string>

#include "connectors/postgresql/inspect/catalog.h"

namespace strait::postgresql {

/// The transactions in which an Inspector writes. The methods are as described there.
class RepairSession {
 public:
  explicit RepairSession(Connection& connection) : connection_(connection) {}

  [[nodiscard]] std::string script_preamble();
  void begin(const KnownTable& table);
  [[nodiscard]] std::optional<std::string> try_statements(std::span<const std::string> statements);
  [[nodiscard]] std::optional<std::string> commit();
  void roll_back();

 private:
  bool has_replica_role();
  std::string opening();
  void require_no_side_effects(const KnownTable& table);
  std::optional<std::string> run_batch(const std::string& sql);

  Connection& connection_;
  std::optional<bool> replica_role_;
  std::string action_;
};

}  // namespace strait::postgresql
