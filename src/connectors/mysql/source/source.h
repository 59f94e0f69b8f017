#pragma once

#include "engine/database_url.h"
#include "engine/source.h"

namespace strait::mysql {

[[nodiscard]] std::unique_ptr<Source> open_source(const DatabaseUrl& url,
                                                  const SourceContext& context,
                                                  std::stop_token stop);

}  // namespace strait::mysql
