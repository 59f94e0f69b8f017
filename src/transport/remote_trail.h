#pragma once

#include "trail/file_trail.h"
#include "transport/message.h"

/// A trail on another host. The sender's TrailWriter and the Collector speak over one Link.
namespace strait::transport {

/// What to do when the receiver has a trail of that name.
enum class IfPresent : char {
  resume = 'r',  ///< It must have the same id.
  // The others are for the rows of a load, and never touch a trail of changes.
  refuse = 'n',
  append = 'a',
  replace = 'p',
};

/// The positions in a load's file start so, and those of no source do.
inline constexpr std::string_view kLoadPrefix = "load ";

struct TrailRequest {
  std::string path;      ///< As the receiver's home names it.
  TrailOptions options;  ///< With the id.
  IfPresent if_present = IfPresent::resume;
};

[[nodiscard]] Message to_message(const TrailRequest& request);

/// Throws for values out of range.
[[nodiscard]] TrailRequest to_trail_request(const Message& message);

/// Readies the trail for a writer as `if_present` says, or throws.
void make_way(const FileTrail& trail, const TrailRequest& request);

/// The link must outlive it. Its positions move as the receiver acknowledges them.
[[nodiscard]] std::unique_ptr<TrailWriter> open_remote_writer(Link& link, const Message& request);

/// Answers such a request, and then writes what arrives. Returns when the sender has finished a
/// load; a trail of changes ends only with its link.
void collect(Link& link, TrailWriter& trail);

/// The sender's last word on a load. Waits for the receiver's reply.
Message finish_load(Link& link);

}  // namespace strait::transport
