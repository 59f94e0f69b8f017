#pragma once

#include "engine/database_url.h"
#include "engine/source.h"

namespace strait::mysql {

[[nodiscard]] std::unique_ptr<ChangeStream> open_stream(const DatabaseUrl& url,
                                                        const SourceContext& context,
                                                        const Position& resume,
                                                        const std::stop_token& stop);

}  // namespace strait::mysql
