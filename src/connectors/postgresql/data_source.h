#pragma once

#include "engine/registry.h"

namespace strait::postgresql {

/// The URL of the data source that `login` names in odbc.ini, if there is one.
[[nodiscard]] std::optional<std::string> url_of_data_source(const NamedLogin& login);

}  // namespace strait::postgresql
