#include <fmt/core.h>

#include "base/log.h"
#include "base/random_id.h"
#include "base/wait.h"
#include "manager/own_groups.h"

namespace strait {
namespace {

void apply_trail(OwnGroup& own, Group& group, const Lease& lease, bool until_caught_up,
                 const std::stop_token& stop) {
  const FileTrail trail = own.trail(0);
  const auto reader = trail.open_reader();
  const auto target = own.registry.open_target(own.url, stop);
  target->join(lease);
  const Checkpoint checkpoint = target->read_state().checkpoint;
  if (own.state.has_started && checkpoint.trail_id.empty()) {
    throw Error(
        "cannot tell which changes the target has",
        "the group has run before, and this database does not have its checkpoint",
        fmt::format("check the login; to apply the whole trail again, run `strait remove {}` first",
                    own.name));
  }
  require_same_trail(checkpoint, reader->trail_id());
  group.run_opening_statements(*target);
  DiscardFile discards(own.home.files(), group.next_discard_options(), reader->trail_id(),
                       checkpoint.resume);
  Replicat replicat({*target, *reader, own.parameters.rules, group.environment, discards},
                    checkpoint, std::nullopt, group.replicat_options(stop));
  const auto release_trail = [&] {
    trail.save_checkpoint(own.reader_name(), replicat.trail_position());
    if (own.parameters.purges_trail) trail.purge();
  };
  replicat.make_durable();
  release_trail();
  own.state.has_started = true;
  own.save_state();

  for (;;) {
    throw_if_stopped(stop);
    const std::optional<AppliedBatch> batch = replicat.apply_next();
    if (batch) {
      group.count(*batch);
      if (batch->durable) release_trail();
      if (batch->stops) return log::info("an event action stops the group");
    } else if (until_caught_up && !replicat.is_deferring()) {
      replicat.make_durable();
      return release_trail();
    } else {
      replicat.wait();
    }
  }
}

}  // namespace

void run_own_replicat(OwnGroup& own, Group& group, const RunOptions& options,
                      const std::stop_token& stop) {
  require_no_replay(own.home.files(), discard_options(own.home, own.parameters, own.name).path);
  if (own.state.has_started && own.state.trails != own.parameters.trails) {
    throw Error("cannot read " + own.parameters.trails.front(),
                fmt::format("{} reads {}", own.name, own.state.trails.front()),
                fmt::format("leave out --trail, or run `strait remove {}` first", own.name));
  }
  own.state.trails = own.parameters.trails;
  const std::string trail_id =
      own.trail(0).open_reader()->trail_id();  // Before the target is touched.
  own.save_state();
  const Lease lease{own.state.id, random_id()};
  persist([&] { own.registry.open_target(own.url, stop)->take_over(lease); }, system_clock(), stop,
          [&](const Error&, int failures) {
            return own.state.has_started || failures < kTriesAtFirstStart;
          });
  log::info(fmt::format("applying {} (trail {}) to {}", own.state.trails.front(), trail_id,
                        own.url.text));
  persist([&] { apply_trail(own, group, lease, options.until_caught_up, stop); }, system_clock(),
          stop, [](const Error&, int) { return true; });
}

}  // namespace strait
