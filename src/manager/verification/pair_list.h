#pragma once

#include "base/xml.h"
#include "verify/survey.h"

namespace strait::verification {

/// One compare pair of a group, with its wildcards worked out.
struct ListedPair {
  std::string name;
  const XmlElement* element = nullptr;
  TablePair tables;
  std::string error;  ///< Why it cannot be compared.
  bool is_from_wildcard = false;
};

/// Pairs that name their tables come before those that a wildcard gives the same source. A table
/// that is not there, and a wildcard that matches none, each give a pair with an error.
[[nodiscard]] std::vector<ListedPair> list_pairs(const XmlElement& group, const Survey& survey);

/// For a group whose databases cannot be asked: its elements, each with that error.
[[nodiscard]] std::vector<ListedPair> list_failed_pairs(const XmlElement& group,
                                                        const std::string& error);

}  // namespace strait::verification
