#pragma once

#include "engine/registry.h"
#include "manager/settings.h"
#include "verify/options.h"

namespace strait {

using ParameterFiles = std::vector<std::shared_ptr<const Parameters>>;

/// Replicats' files, and at most one Extract's. `home` may be empty.
[[nodiscard]] ParameterFiles read_mapping_files(FileSystem& files, const std::string& home,
                                                const std::vector<std::string>& paths);

[[nodiscard]] Mapping mapping_of(const ParameterFiles& files);

/// Without its tables, which are on its target.
[[nodiscard]] PipelineLink link_to(const Home& home, const PipelineSettings& settings);

[[nodiscard]] OpenSide direct_side(const Registry& registry, DatabaseUrl url);

/// For a process that works for several: throws unless its zone is the one that the files set.
void require_own_time_zone(const ParameterFiles& files);

}  // namespace strait
