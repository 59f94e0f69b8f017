#pragma once

#include <map>
#include <memory>

#include "engine/inspector.h"

namespace strait {

class MappedRoute;
struct TableRoute;

/// What the Replicat's statement makes of one image of a change in the trail.
enum class Image { mapped, filtered_out, unknown };

/// Fills `out`, whose views last until the next call. What `logged` leaves out stays absent.
using ImageMapper = std::function<Image(Row logged, std::vector<Value>& out)>;

/// What a target table should hold: the rows of all routes into it, mapped. It stands in for the
/// source's table in a pair, with the target's names for its columns. Immutable.
class MappedTable {
 public:
  struct Source {
    const TableRoute& route;
    InspectedTable table;
  };

  /// Throws as MappedRoute does. The table takes the name of the first source.
  MappedTable(const std::vector<Source>& sources, const InspectedTable& target,
              const InspectorTraits& target_traits);
  ~MappedTable();

  /// Has the columns that some route can work out.
  [[nodiscard]] const InspectedTable& described() const { return described_; }

  /// Null for a column that every route can work out. Else it completes "the column ...".
  [[nodiscard]] const std::string* why_left_out(const std::string& column) const;

  /// Whether it is one source table as that stands.
  [[nodiscard]] bool changes_nothing() const;

  /// Changes with anything that decides its rows, other than the source's.
  [[nodiscard]] const std::string& definition() const { return definition_; }

  /// Whether each source can be asked for the rows under a key of this selection.
  [[nodiscard]] bool can_look_up(const Selection& rows) const;

  // As MappedRoute's, over all routes.
  [[nodiscard]] std::vector<std::string> split(Inspector& source, const Selection& rows,
                                               size_t ranges) const;
  void scan(Inspector& source, const Selection& rows, const KeyRange& range, bool with_versions,
            const Inspector::RowSink& sink, const std::function<void()>& filtered_out = {}) const;
  void look_up(Inspector& source, const Selection& rows, std::span<const Value> keys,
               const Inspector::RowSink& sink) const;

  /// The columns that an ImageMapper takes. Null unless the trail tells all that happens to the
  /// rows.
  [[nodiscard]] const TableSchema* logged_schema() const;

  /// For the old rows of changes, or for the new ones. It must not outlive this table.
  [[nodiscard]] ImageMapper image_mapper(const Selection& rows, bool for_old_rows) const;

 private:
  void add_columns(const MappedRoute& route, const InspectedTable& target);
  void find_left_out(const InspectedTable& target);

  std::vector<std::unique_ptr<const MappedRoute>> routes_;
  InspectedTable described_;
  std::map<std::string, std::string> left_out_;
  std::string definition_;
};

}  // namespace strait
