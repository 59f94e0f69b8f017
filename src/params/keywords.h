#pragma once

#include <map>
#include <span>

#include "params/cursor.h"

namespace strait::params {

/// A set of FileKinds.
using Kinds = unsigned;

constexpr Kinds only(FileKind kind) { return 1U << static_cast<unsigned>(kind); }

inline constexpr Kinds kGlobals = only(FileKind::globals);
inline constexpr Kinds kManager = only(FileKind::manager);
inline constexpr Kinds kExtract = only(FileKind::extract);
inline constexpr Kinds kReplicat = only(FileKind::replicat);
inline constexpr Kinds kDefgen = only(FileKind::defgen);
inline constexpr Kinds kGroups = kExtract | kReplicat;
inline constexpr Kinds kAnyFile = kGlobals | kManager | kGroups | kDefgen;

/// As `Extract, Replicat`.
[[nodiscard]] std::string names_of_kinds(Kinds kinds);

enum class Support : uint8_t {
  works,
  own,  ///< It works, and GoldenGate does not have it.
  notice,
  refused,
  later,
};

/// What GLOBALS says about the other files.
struct Dialect {
  bool ansi_quotes = true;
  bool exact_names = false;
  bool spares_named_tables = false;
  std::string charset;
  Globals globals;
};

/// What the statements read so far add up to.
struct FileState {
  Sources& sources;
  Dialect dialect;
  Parameters parameters;

  TableRule defaults;  ///< What the next TABLE or MAP starts from.
  size_t default_entries = 0;
  size_t clause_entries = 0;
  size_t copied_entries = 0;
  Name catalog;
  std::optional<size_t> trail;
  std::optional<RemoteHost> host;         ///< Of the remote outputs that follow.
  std::string trail_key;                  ///< Likewise, of all outputs.
  std::optional<Origin> idle_encryption;  ///< An ENCRYPTTRAIL with no output after it.
  std::vector<std::pair<Origin, std::string>> unbound;  ///< Positional, with no statement after.

  std::map<Toggle, bool> file_toggles;  ///< Those that bind every statement, wherever they stand.
  bool wants_old_rows = false;
  std::vector<Name> excluded_catalogs;
  std::optional<Origin> exception_response;
  std::map<std::string, size_t> key_counts;
  std::map<std::string, size_t> last_rule_of_source;
  bool lost_rule = false;  ///< The last TABLE or MAP could not be read.
};

/// One use of a parameter or clause, with the cursor just past its keyword.
struct Use {
  FileState& file;
  Cursor& in;
  TableRule& rule;  ///< A clause's statement; for a parameter, FileState::defaults.
  std::string keyword;
  Origin origin = 0;
  bool is_first_name = true;  ///< Of its Keyword's names, and so not the opposite.

  [[nodiscard]] Parameters& parameters() const { return file.parameters; }
  [[nodiscard]] bool is_in(FileKind kind) const { return file.parameters.kind == kind; }
  [[nodiscard]] bool is_clause() const { return &rule != &file.defaults; }

  /// Reports `what` unless it works.
  void report(Support support, Origin at, std::string_view what, std::string_view why = "") const;

  /// Notes that it binds only the statements after it.
  void mark_positional() const;

  /// Counts a REPERROR or COLMATCH entry, and throws when there are too many.
  void count_entry() const;
};

/// A parameter or a clause, with its synonyms or its opposite.
struct Keyword {
  std::string_view names;  ///< With spaces between.
  Kinds kinds;
  Support support;
  /// What follows the name. Without `read`, it is what a use is checked against: words in lower
  /// case before any bracket must be there, and `n` must be a number.
  std::string_view syntax;
  std::string_view effect;  ///< Or, if it does not work, the reason.
  void (*read)(const Use&) = nullptr;
};

[[nodiscard]] std::span<const Keyword> all_parameters();
[[nodiscard]] std::span<const Keyword> all_clauses();

[[nodiscard]] bool is_parameter(std::string_view word);

/// The kinds of file that may have this parameter.
[[nodiscard]] Kinds kinds_with(std::string_view parameter);

void read_parameter(FileState& file, Cursor& in);
void read_clause(FileState& file, Cursor& in, TableRule& rule);

// Readers that both tables have, or that have a file of their own.

template <Toggle kToggle>
void read_toggle(const Use& use) {
  use.rule.toggles.set(kToggle, use.is_first_name);
  use.mark_positional();
}

void read_error_rule(const Use& use);
void read_table_statement(const Use& use);
void read_lookup(const Use& use);

void read_login(const Use& use);
void read_database_options(const Use& use);
void read_log_options(const Use& use);
void read_fetch_options(const Use& use);
void read_ddl_options(const Use& use);
void read_ddl(const Use& use);
void read_ddl_error(const Use& use);
void read_sequence(const Use& use);

/// Takes an option of TRANLOGOPTIONS if it is about loops.
bool read_loop_option(const Use& use);
void read_excluded_tag(const Use& use);
void read_own_tag(const Use& use);
void read_trace_table(const Use& use);
void read_node(const Use& use);
void read_delta_columns(const Use& use);
void read_old_columns(const Use& use);
void read_conflict_resolution(const Use& use);

/// Once the whole file is read.
void check_active_rules(FileState& file);

/// Skips `FORMAT RELEASE x.y`, past its first word.
void read_format(const Use& use, Origin origin);
void read_output(const Use& use);
void read_task(const Use& use);
void read_remote_host(const Use& use);
void read_encryption(const Use& use);
void read_disk_limit(const Use& use);
void read_window(const Use& use);
void read_schedule(const Use& use);

void read_manager_number(const Use& use);
void read_auto_start(const Use& use);
void read_purge_rule(const Use& use);
void read_access_rule(const Use& use);

}  // namespace strait::params
