#pragma once

#include <string>

namespace strait {

/// A place in a source's log. Only its connector knows what it means, and writes it as printable
/// text whose byte order is log order, so that anyone can compare and show positions. Empty is
/// before everything.
///
/// A transaction has two: `position`, where it commits, and `resume`, the first place after it.
/// Something that has reached position P holds exactly the transactions that commit before P.
using Position = std::string;

}  // namespace strait
