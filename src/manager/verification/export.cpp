#include <set>

#include "manager/secrets/wallet.h"
#include "manager/verification/connections.h"
#include "manager/verification/import.h"
#include "manager/verification/repository.h"

namespace strait::verification {

std::vector<std::tuple<const char*, std::string, const XmlElement*>> references_of(
    const XmlElement& object) {
  std::vector<std::tuple<const char*, std::string, const XmlElement*>> references;
  const auto add = [&](const char* kind, const XmlElement& element, const char* attribute) {
    if (element.has(attribute)) references.emplace_back(kind, element[attribute], &element);
  };
  add("connection", object, "source-conn");
  add("connection", object, "target-conn");
  add("profile", object, "profile");
  for (const XmlElement& child : object.children) {
    add("profile", child, "profile-name");
    if (child.name == "group") add("group", child, "name");
  }
  return references;
}

std::string export_configuration(const Registry& registry, const Home& home,
                                 const ExportRequest& request) {
  const Configuration stored = Repository(registry, home, ServerSettings(home)).configuration();
  std::set<const XmlElement*> chosen;
  const std::function<void(const XmlElement*)> choose = [&](const XmlElement* object) {
    if (object == nullptr || !chosen.insert(object).second) return;
    for (const auto& [kind, name, element] : references_of(*object))
      choose(stored.find(kind, name));
    if (object->name == "job") choose(stored.find("profile", kDefaultProfile));
  };
  for (const auto& [kind, pattern] : request.objects) {
    const auto found = stored.matching(kind, pattern);
    if (found.empty()) std::ignore = stored.require(kind, pattern);
    std::ranges::for_each(found, choose);
  }
  XmlElement root{"configuration", {{"validation", "required"}}};
  for (const char* kind : kObjectKinds) {
    for (const XmlElement* object : stored.all(kind)) {
      if (!request.objects.empty() && !chosen.contains(object)) continue;
      XmlElement& copy = root.children.emplace_back(*object);
      for (const PasswordAttributes& names : kPasswords) {
        const auto password = request.has_passwords ? password_of(home, copy, names) : std::nullopt;
        if (password) copy.set(names.sealed, seal_secret(home, "", *password));
        copy.set(names.alias, "");
      }
    }
  }
  return kXmlDeclaration + to_xml(root);
}

}  // namespace strait::verification
