#include "mapping/ddl_rules.h"

#include <algorithm>
#include <array>

namespace strait {
namespace {

struct OperationWords {
  DdlOperation operation;
  std::string_view verb;
  std::string_view object_type;
};

constexpr auto kOperationWords = std::to_array<OperationWords>({
    {DdlOperation::create_table, "CREATE", "TABLE"},
    {DdlOperation::alter_table, "ALTER", "TABLE"},
    {DdlOperation::rename_table, "RENAME", "TABLE"},
    {DdlOperation::rename_table, "ALTER", "TABLE"},
    {DdlOperation::drop_table, "DROP", "TABLE"},
    {DdlOperation::create_index, "CREATE", "INDEX"},
    {DdlOperation::drop_index, "DROP", "INDEX"},
});

bool is_in_scope(const DdlClause& clause, bool is_mapped) {
  switch (clause.scope) {
    case DdlClause::Scope::unsaid: return is_mapped || !clause.includes;
    case DdlClause::Scope::mapped: return is_mapped;
    case DdlClause::Scope::unmapped: return !is_mapped;
    case DdlClause::Scope::other: return false;
    case DdlClause::Scope::all: break;
  }
  return true;
}

}  // namespace

bool passes(const std::vector<DdlClause>& clauses, const DdlSubject& subject, bool exact_names) {
  const auto is_met = [&](const DdlClause& clause) {
    const auto names_it = [&](const OperationWords& words) {
      return words.operation == subject.operation &&
             (clause.operation.empty() || clause.operation == words.verb) &&
             (clause.object_type.empty() || clause.object_type == words.object_type);
    };
    return is_in_scope(clause, subject.is_mapped) &&
           std::ranges::any_of(kOperationWords, names_it) &&
           (!clause.name || clause.name->matches(subject.table, exact_names));
  };
  bool is_included = subject.is_mapped && std::ranges::none_of(clauses, &DdlClause::includes);
  for (const DdlClause& clause : clauses) {
    if (!is_met(clause)) continue;
    if (!clause.includes) return false;
    is_included = true;
  }
  return is_included;
}

std::set<DdlOperation> DdlRules::left_out(const TableName& table, bool is_mapped,
                                          bool exact_names) const {
  std::set<DdlOperation> operations;
  for (const OperationWords& words : kOperationWords) {
    if (!passes(clauses, {words.operation, table, is_mapped}, exact_names))
      operations.insert(words.operation);
  }
  return operations;
}

}  // namespace strait
