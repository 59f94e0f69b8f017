#pragma once

#include "manager/settings.h"

/// The lines that make the two files of a pipeline those of one direction between two nodes.
namespace strait {

/// Within the pipeline's home.
inline constexpr const char* kWayBackHome = "back";

/// `settings` has the texts, and the rules that the home has had so far, if any.
void write_node_lines(PipelineSettings& settings, const SettingsChange& change);

/// Whether it is the first direction of two.
[[nodiscard]] bool has_way_back(const PipelineSettings& settings);

[[nodiscard]] Home way_back_home(const Home& home);

}  // namespace strait
