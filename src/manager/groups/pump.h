#pragma once

#include "manager/groups/own_groups.h"

namespace strait {

/// The copying of one trail to one of a group's outputs.
struct PumpJob {
  FileTrail input;
  std::string reader;
  size_t output = 0;  ///< Among the parameters'.
  size_t lane = 0;
  bool is_spool =
      false;  ///< The group wrote the input itself, so it is mapped and counted already.
  Position floor;
  bool ends_with_trail = false;
  bool rolls_over = false;
};

/// Keeps at it through passing faults, each time from where the output ends.
ExtractEnd run_pump_job(const OwnGroup& own, Group& group, PumpJob job,
                        const std::stop_token& stop);

}  // namespace strait
