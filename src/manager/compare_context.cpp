#include "manager/operations.h"
#include "manager/settings.h"

namespace strait {

CompareContext compare_context(const Registry& registry, const Home& home, bool through_pipeline,
                               DatabaseUrl source, DatabaseUrl target, const std::string& results) {
  std::optional<PipelineLink> link;
  if (through_pipeline) {
    const PipelineSettings settings = require_settings(home);
    source = with_stored_password(source, settings.source);
    target = with_stored_password(target, settings.target);
    const TargetState stored{.tables =
                                 registry.open_inspector(target, {})->table_states(settings.id)};
    link = {settings.id, home.trail(), parse_table_states(stored),
            [home] { return home.is_occupied(); }, settings.replicat->rules.unfit};
  }
  const auto opener = [&registry](const DatabaseUrl& url) {
    return [&registry, url](std::stop_token stop) {
      return registry.open_inspector(url, std::move(stop));
    };
  };
  return {.source_name = source.text,
          .target_name = target.text,
          .open_source = opener(source),
          .open_target = opener(target),
          .pipeline = std::move(link),
          .files = home.files(),
          .results_directory = results.empty() ? home.results_path() : results,
          .clock = system_clock()};
}

}  // namespace strait
