#pragma once

#include "apply/schema_follower.h"

namespace strait {

/// What one schema change does to the routes of its table, and to their tables on the target.
class RouteChanger {
 public:
  /// The references must outlive it.
  struct Context {
    Target& target;
    const PipelineRules& rules;
    StateBook& book;
    const FollowOptions& options;
    const FollowedStep& step;
    const TargetNames& names;
  };

  RouteChanger(const Context& context, const SchemaChange& change)
      : target_(context.target),
        rules_(context.rules),
        book_(context.book),
        options_(context.options),
        step_(context.step),
        names_(context.names),
        change_(change) {}

  /// Those with a target that the MAP statements give a table of that name.
  [[nodiscard]] std::vector<Route> routes_for(const TableName& name) const;

  // In route_names.cpp.

  void create(const Route& route);
  void drop(TableId key);

  /// Returns the route's key afterwards, or nullopt when it has ended.
  std::optional<TableId> rename(TableId key);

  /// Brings up to date the foreign keys by which other routes refer to the table.
  void tell_children();

  // In route_changer.cpp.

  void alter(TableId key);

  /// Notes the change as made, though the target is left alone.
  void pass_over(TableId key);

  /// Throws where no load can be had.
  void reload(TableId key, const std::string& why);

  /// A table has come to need a load, or may have.
  bool wants_review = false;

 private:
  [[nodiscard]] bool can_load() const {
    return options_.captures != nullptr && options_.captures->ddl.is_given;
  }
  [[nodiscard]] bool is_left_out(DdlOperation operation) const {
    return change_.left_out.contains(operation);
  }
  [[nodiscard]] std::string aside_ending() const;

  /// What the route's table may have that emptying and copying it would not bring back.
  [[nodiscard]] std::optional<std::string> lost_by_load(const TableState& state) const;
  void interrupt_load(TableId key) const;
  void add_keys(const TableState& child, std::vector<ForeignKey> keys);
  void restore_keys_to(const TableState& parent);

  [[nodiscard]] bool must_be_loaded(const TableState& state, const TargetTable* table) const;
  void create_table(TableState& state);
  void create_layer(const TableState& state);
  void forget(TableId key);
  [[nodiscard]] std::optional<Route> route_after_rename(const TableState& state) const;
  [[nodiscard]] bool leaves_by_rename(const TableState& state) const;
  void move_table(TableState& state, const TableName& to);
  [[nodiscard]] std::optional<std::pair<TableId, TableState>> holder_of(
      const TableName& target) const;
  [[nodiscard]] bool is_superseded(const TableState& holder) const;
  void clear_away(TableId key, const TableState& holder);
  TableName move_aside(const TableName& table);

  Target& target_;
  const PipelineRules& rules_;
  StateBook& book_;
  const FollowOptions& options_;
  const FollowedStep& step_;
  const TargetNames& names_;
  const SchemaChange& change_;
};

}  // namespace strait
