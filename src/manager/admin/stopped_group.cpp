#include "manager/admin/stopped_group.h"

#include "base/text.h"

namespace strait {

GroupState require_group(const Site& site, const std::string& name) {
  if (auto group = load_group(site.home, name)) return *group;
  throw Error("cannot find " + ascii_upper(name), "the group does not exist", "see INFO ALL");
}

StoppedGroup::StoppedGroup(const Site& site, const std::string& name)
    : own{site.registry, site.home, require_group(site, name)} {
  if (own.state.is_in_pipeline) {
    throw Error("cannot change " + own.state.title(), "it is part of the home's pipeline",
                "edit its file, or use `strait replicate` and `strait remove`");
  }
  lock_ = site.home.occupy(name);
  own.state = require_group(site, name);
}

void StoppedGroup::release(const Site& site) {
  const GroupState& state = own.state;
  const bool is_known_there = state.kind == GroupKind::replicat
                                  ? state.has_started
                                  : site.home.files().exists(own.ledger_path());
  if (!is_known_there) return;
  std::shared_ptr<void> variables;
  try {
    variables = own.read_file(false);
  } catch (const Error& error) {
    if (!site.login)
      throw Error(error.failure(), error.cause(),
                  "restore the group's file, or DBLOGIN to its database");
    own.url = *site.login;
  }
  release_database(own);
}

}  // namespace strait
