#include "manager/group.h"
#include "manager/operations.h"
#include "manager/settings.h"
#include "params/read.h"

namespace strait {
namespace {

std::shared_ptr<const RuleSet> rules_of(const std::shared_ptr<const Parameters>& parameters) {
  return {parameters, &parameters->rules};
}

Mapping read_mapping(const Home& home, const CompareRequest& request) {
  Mapping mapping;
  std::vector<std::shared_ptr<const Parameters>> files;
  for (const std::string& path : request.parameter_files) {
    ParameterFile file = read_parameters(
        home.files(), path, {.home = request.names_home ? home.path() : "", .to_run = true});
    require_accepted(path, file);
    const auto parameters = std::make_shared<const Parameters>(std::move(file.parameters));
    files.push_back(parameters);
    if (parameters->kind == FileKind::replicat) {
      mapping.applies.push_back(rules_of(parameters));
    } else if (parameters->kind == FileKind::extract && !mapping.captures) {
      mapping.captures = rules_of(parameters);
    } else {
      throw Error("cannot compare by " + path,
                  parameters->kind == FileKind::extract
                      ? "it is a second Extract's file"
                      : "it is neither an Extract's file nor a Replicat's",
                  "give --params the Replicats' files, and at most one Extract's");
    }
  }
  share_time_zone(files);
  return mapping;
}

}  // namespace

CompareContext compare_context(const Registry& registry, const Home& home, CompareRequest request) {
  DatabaseUrl& source = request.source;
  DatabaseUrl& target = request.target;
  Mapping mapping = read_mapping(home, request);
  std::optional<PipelineLink> link;
  if (request.names_home && !mapping.is_given()) {
    const PipelineSettings settings = require_settings(home);
    share_time_zone(std::array{settings.extract, settings.replicat});
    source = with_stored_password(source, settings.source);
    target = with_stored_password(target, settings.target);
    const TargetState stored{.tables =
                                 registry.open_inspector(target, {})->table_states(settings.id)};
    link = {settings.id, home.trail(), parse_table_states(stored),
            [home] { return home.is_occupied(); }};
    mapping = {rules_of(settings.extract), {rules_of(settings.replicat)}};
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
          .results_directory = request.results.empty() ? home.results_path() : request.results,
          .clock = system_clock(),
          .mapping = std::move(mapping)};
}

}  // namespace strait
