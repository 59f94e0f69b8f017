#pragma once

#include "manager/verification/configuration.h"
#include "manager/verification/pair_list.h"

namespace strait::verification {

/// What the profile says of confirmation and samples.
[[nodiscard]] CompareOptions profile_options(const Profile& profile);

/// Adds what the pair, its group and their connections say of columns and deltas.
void add_pair_options(CompareOptions& options, const Configuration& configuration,
                      const XmlElement& group, const ListedPair& pair, Survey& survey);

}  // namespace strait::verification
