#pragma once

#include "verify/evidence/difference_file.h"

/// Out-of-sync rows as XML, which docs/oosxml.xsd specifies.
namespace strait {

/// Writes the chunks `stem.000001.xml`..., and last the control file `stem.oosxml`.
void write_difference_xml(DifferenceReader& rows, FileSystem& files, const std::string& stem,
                          uint64_t chunk_rows);

/// Removes what that wrote.
void remove_difference_xml(FileSystem& files, const std::string& stem);

/// Passes all rows as one chunk, a piece at a time.
void stream_difference_xml(DifferenceReader& rows,
                           const std::function<void(const std::string&)>& sink);

}  // namespace strait
