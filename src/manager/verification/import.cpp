#include "manager/verification/import.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/failpoint.h"
#include "base/random_id.h"
#include "manager/file_ledger.h"
#include "manager/secrets/credentials.h"
#include "manager/secrets/wallet.h"
#include "manager/verification/archive.h"
#include "manager/verification/connections.h"
#include "manager/verification/grammar.h"
#include "manager/verification/pair_options.h"
#include "manager/verification/partitions.h"
#include "manager/verification/repository.h"

namespace strait::verification {
namespace {

/// An empty attribute removes the stored one.
void merge_into(XmlElement& stored, const XmlElement& given) {
  stored.line = given.line;
  for (const auto& [name, value] : given.attributes) stored.set(name, value);
  if (!given.text.empty()) stored.text = given.text;
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < stored.children.size(); ++i) places[identity_of(stored.children[i])] = i;
  for (const XmlElement& child : given.children) {
    const auto place = places.find(identity_of(child));
    merge_into(place == places.end() ? stored.children.emplace_back(XmlElement{child.name})
                                     : stored.children[place->second],
               child);
  }
}

/// The login that a password is good for.
std::string login_of(const XmlElement& connection, const PasswordAttributes& names) {
  return address_of(connection) + '\n' + connection[names.user];
}

class Import {
 public:
  Import(const Registry& registry, const Home& home, const std::string& path)
      : registry_(registry), home_(home), document_{path} {}

  ImportReport run(XmlElement root, const std::string& operation) {
    check_grammar(root, document_);
    report_.operation = operation.empty() ? root["operation"] : operation;
    if (report_.operation.empty() ||
        (root.has("operation") && root["operation"] != report_.operation)) {
      throw refusal(
          root,
          operation.empty() ? "no operation is named" : "the file is for " + root["operation"],
          "give one of -create, -update, -replace and -delete");
    }
    Repository repository(registry_, home_, ServerSettings(home_));
    const FileTurn turn(home_.files(), home_.resolve("dirpcs/configuration"));
    before_ = after_ = repository.configuration();
    for (XmlElement& object : root.children) {
      if (!object.has("name"))
        throw refusal(object, object.name + " has no name", "add that attribute");
      report_.operation == "delete" ? erase(object) : put(object);
    }
    check_references();
    if (root["validation"] != "none" && report_.operation != "delete") {
      for (const XmlElement* group : root.all("group"))
        validate(after_.objects["group"][(*group)["name"]], root["validation"] == "omit-failures");
    }
    // Under new aliases, so that the stored configuration keeps its passwords until it is replaced.
    store_passwords();
    failpoint("import.before_commit");
    repository.save(before_, after_);
    erase_unused_passwords();
    for (const auto& [object, element] : erased_) {
      if (object.first == "job") erase_job_state(home_, object.second);
    }
    report_.notices = std::move(document_.notices);
    return std::move(report_);
  }

 private:
  [[nodiscard]] Error refusal(const XmlElement& element, std::string cause,
                              std::string remedy) const {
    return {document_.failure_at(element), std::move(cause), std::move(remedy)};
  }

  [[nodiscard]] Error refusal(const XmlElement& element, const Error& error) const {
    return refusal(element, error.failure() + ": " + error.cause(), error.remedy());
  }

  void put(XmlElement& given) {
    const std::string name = given["name"];
    const std::string title = fmt::format("the {} {}", given.name, name);
    const XmlElement* stored = before_.find(given.name, name);
    if (!seen_.emplace(given.name, name).second)
      throw refusal(given, title + " is there twice", "keep one");
    if (stored != nullptr && report_.operation == "create")
      throw refusal(given, title + " exists", "use -update or -replace");
    if (stored == nullptr && report_.operation == "update" && name != kDefaultProfile)
      throw refusal(given, title + " does not exist", "use -create or -replace");
    if (given.name == "connection") take_secrets_apart(given);
    XmlElement& object = after_.objects[given.name][name];
    if (stored == nullptr || report_.operation != "update") object = {given.name};
    merge_into(object, given);
    check_whole(object, document_);
    if (given.name == "connection") settle_connection(object, given, stored);
    if (object.has("pipeline") && !object.all("params").empty())
      throw refusal(given, "the group has both a pipeline and params", "keep one");
    ++report_.objects[given.name];
  }

  void take_secrets_apart(XmlElement& connection) const try {
    for (const PasswordAttributes& names : kPasswords) {
      if (connection.has(names.sealed))
        connection.set(names.plain, unseal_secret(home_, "", connection[names.sealed]));
      connection.set(names.sealed, "");
    }
    if (!connection.has("url")) return;
    const DatabaseUrl url = registry_.resolve(connection["url"]);
    connection.set("url", url.text);
    if (url.password && !connection.has("password")) connection.set("password", *url.password);
  } catch (const Error& error) {
    throw refusal(connection, error);
  }

  void settle_connection(XmlElement& connection, const XmlElement& given,
                         const XmlElement* stored) {
    const bool names_agent =
        connection.has("host") || connection.has("port") || connection.has("database");
    if (connection.has("url") ? names_agent : !connection.has("host")) {
      throw refusal(connection, "a connection needs either a url, or an agent's host",
                    "give just one; in an update, an empty attribute removes the other");
    }
    if (connection.has("repairPassword") && !connection.has("repairUser"))
      throw refusal(connection, "repairPassword has no repairUser", "add that attribute");
    for (const PasswordAttributes& names : kPasswords) {
      const bool is_given = std::ranges::any_of(
          given.attributes, [&](const auto& one) { return one.first == names.plain; });
      connection.set(names.alias, "");
      if (is_given || stored == nullptr || !stored->has(names.alias)) continue;
      // Otherwise a change of host would send the password to whoever is there.
      if (login_of(*stored, names) == login_of(connection, names)) {
        connection.set(names.alias, (*stored)[names.alias]);
      } else {
        document_.note(given,
                       fmt::format("the stored {} was for another address or user, and is dropped",
                                   names.plain));
      }
    }
  }

  /// An object with children loses only those.
  void erase(const XmlElement& given) {
    if (before_.matching(given.name, given["name"]).empty())
      throw refusal(given, fmt::format("no {} matches {}", given.name, given["name"]),
                    "check its name");
    const bool takes_whole =
        given.children.empty() || given.attributes.size() > 1 || given.name == "profile";
    std::set<const XmlElement*> used;
    for (const XmlElement* found : after_.matching(given.name, given["name"])) {
      auto& objects = after_.objects[given.name];
      const std::string name = (*found)["name"];
      ++report_.objects[given.name];
      if (takes_whole) {
        objects.erase(name);
        erased_[{given.name, name}] = &given;
        continue;
      }
      for (const XmlElement& unwanted : given.children) {
        const auto is_it = [&](const XmlElement& child) {
          return child.name == unwanted.name &&
                 matches_pattern(identity_of(unwanted), identity_of(child), false);
        };
        if (std::erase_if(objects[name].children, is_it) > 0) used.insert(&unwanted);
      }
    }
    for (const XmlElement& unwanted : given.children) {
      if (!takes_whole && !used.contains(&unwanted))
        throw refusal(unwanted, fmt::format("no such {} is stored", unwanted.name),
                      "check its name");
    }
  }

  void check_references() {
    for (const char* kind : kObjectKinds) {
      for (const XmlElement* object : after_.all(kind)) {
        for (const auto& [wanted, name, element] : references_of(*object)) {
          if (after_.find(wanted, name) != nullptr ||
              (name == kDefaultProfile && wanted == std::string("profile")))
            continue;
          if (const auto erased = erased_.find({wanted, name}); erased != erased_.end()) {
            throw refusal(
                *erased->second,
                fmt::format("the {} {} uses the {} {}", kind, (*object)["name"], wanted, name),
                "delete or change that too");
          }
          throw refusal(*element, fmt::format("there is no {} {}", wanted, name),
                        "add it, or correct the name");
        }
      }
    }
  }

  void validate(XmlElement& group, bool omits_failures) {
    std::unique_ptr<Survey> survey;
    try {
      survey = survey_group({registry_, home_, after_}, group, {}, home_.files(),
                            home_.scratch_path(), {});
    } catch (const Error& error) {
      throw refusal(group, error.failure() + ": " + error.cause(),
                    error.remedy() + "; or import unchecked, with validation=\"none\"");
    }
    std::set<std::string> failed;
    std::vector<ListedPair> pairs = list_pairs(group, *survey);
    const RunRequest usual;
    Partitions(group, usual).refuse_shared_targets(pairs, *survey);
    for (const ListedPair& pair : pairs) try {
        if (pair.element->line == 0) continue;
        if (!pair.error.empty())
          throw Error("cannot compare " + pair.name, pair.error, "correct the pair");
        CompareOptions options;
        add_pair_options(options, after_, group, pair, *survey);
      } catch (const Error& error) {
        if (error.is_transient() || (!omits_failures && !pair.is_from_wildcard))
          throw refusal(*pair.element, error);
        document_.note(
            *pair.element,
            fmt::format("{} {}: {}", pair.name, pair.is_from_wildcard ? "will fail" : "is left out",
                        error.cause()));
        if (!pair.is_from_wildcard) failed.insert(identity_of(*pair.element));
      }
    std::erase_if(group.children,
                  [&](const XmlElement& child) { return failed.contains(identity_of(child)); });
  }

  void store_passwords() {
    for (auto& [name, connection] : after_.objects["connection"]) {
      for (const PasswordAttributes& names : kPasswords) {
        if (!connection.has(names.plain)) continue;
        const std::string alias = kAliasPrefix + random_id();
        CredentialStore(home_, kDomain).put({alias, name, connection[names.plain]});
        connection.set(names.alias, alias);
        connection.set(names.plain, "");
      }
    }
  }

  void erase_unused_passwords() const {
    std::set<std::string> used;
    for (const XmlElement* connection : after_.all("connection")) {
      for (const PasswordAttributes& names : kPasswords) used.insert((*connection)[names.alias]);
    }
    const CredentialStore credentials(home_, kDomain);
    for (const XmlElement* connection : before_.all("connection")) {
      for (const PasswordAttributes& names : kPasswords) {
        if (connection->has(names.alias) && !used.contains((*connection)[names.alias]))
          credentials.erase((*connection)[names.alias]);
      }
    }
  }

  static constexpr const char* kAliasPrefix = "connection-";

  const Registry& registry_;
  const Home& home_;
  Document document_;
  ImportReport report_;
  Configuration before_;
  Configuration after_;
  std::set<std::pair<std::string, std::string>> seen_;
  std::map<std::pair<std::string, std::string>, const XmlElement*> erased_;
};

}  // namespace

ImportReport import_configuration(const Registry& registry, const Home& home, std::string_view xml,
                                  const std::string& path, const std::string& operation) {
  return Import(registry, home, path).run(parse_xml(xml, path), operation);
}

}  // namespace strait::verification
