#include "verify/comparison.h"

#include <fmt/core.h>

#include "base/bytes.h"
#include "verify/side_pool.h"

namespace strait {
namespace {

std::string identify(const CompareContext& context, const PairingOptions& options,
                     const std::string& label) {
  std::string text = label;
  append_sized(text, context.source_name);
  append_sized(text, context.target_name);
  append_sized(text, context.pipeline ? context.pipeline->id : "");
  for (const auto* globs :
       {&options.filter.include, &options.filter.exclude, &options.excluded_columns}) {
    append_varint(text, globs->size());
    for (const std::string& glob : *globs) append_sized(text, glob);
  }
  for (const auto* rules :
       {&options.table_names, &options.column_names, &options.keys, &options.source_predicates,
        &options.target_predicates, &options.tolerances}) {
    append_varint(text, rules->size());
    for (const Rule& rule : *rules) {
      append_sized(text, rule.subject);
      append_sized(text, rule.value);
    }
  }
  return fmt::format("{:016x}", hash_bytes(text).low);
}

Sides require_distinct(Sides sides) {
  if (sides.source->database().traits().database_identity ==
      sides.target->database().traits().database_identity) {
    throw Error("cannot compare", "the source and the target are the same database",
                "check the two URLs");
  }
  return sides;
}

}  // namespace

Comparison::Comparison(const CompareContext& context, const CompareOptions& options,
                       std::stop_token stop)
    : context(context),
      options(options),
      stop(std::move(stop)),
      id(identify(context, options.pairing, options.label)),
      sides(context.narrowing != nullptr ? connect(this->stop)
                                         : require_distinct(connect(this->stop))),
      shared_follower(context.narrowing != nullptr
                          ? context.narrowing->follower
                          : std::make_shared<Follower>(context, options, sides)),
      pairs(pair_tables(sides.source->database(), sides.target->database(), options.pairing,
                        context, follower.fed_tables(), remarks)),
      path_stem_(context.results_directory + '/' + id) {
  for (Pair& pair : pairs) {
    if (pair.has_rows_to_compare() && follower.is_still_copying(pair)) {
      pair.error = "the subscription has not finished its first copy of it";
    }
    if (pair.has_rows_to_compare() && !pair.is_routed && follower.has_own_statement(pair)) {
      const char* warning =
          "a pipeline fills the table by a MAP statement, which may filter or mask its rows; give "
          "that pipeline's --home, or its files with --params";
      if (options.for_repair) {
        pair.error = warning;
      } else {
        pair.notes.emplace_back(warning);
      }
    }
  }
  context.files.create_directories(context.results_directory);
  lock_ = context.files.open(path_stem_ + ".lock", OpenMode::write);
  if (!lock_->try_lock()) {
    throw Error("cannot compare", "another process is running the same comparison",
                "wait for it, or keep this one's results elsewhere with --results");
  }
}

Sides Comparison::connect(const std::stop_token& token) const {
  return context.narrowing != nullptr ? context.narrowing->pool.take() : open_sides(context, token);
}

void Comparison::release(Sides used) const {
  if (context.narrowing != nullptr) context.narrowing->pool.give_back(std::move(used));
}

}  // namespace strait
