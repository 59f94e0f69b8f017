#include "connectors/mysql/connector.h"

#include "connectors/mysql/address.h"
#include "connectors/mysql/inspect/inspector.h"
#include "connectors/mysql/source/source.h"
#include "connectors/mysql/target/target.h"

namespace strait::mysql {

Connector connector() {
  return {
      .schemes = {"mysql", "mariadb"},
      .example_url = "mysql://user@host:3306/db",
      .normalize =
          [](const DatabaseUrl& url) {
            std::ignore = parse_address(url);
            return url.text;
          },
      .open_source = open_source,
      .open_target = open_target,
      .open_inspector = open_inspector,
  };
}

}  // namespace strait::mysql
