#include "connectors/postgresql/source/notices.h"

#include "base/random_id.h"

namespace strait::postgresql {

uint64_t NoticeBoard::post(Notice notice) {
  const uint64_t ticket = random_number();
  const std::lock_guard lock(mutex_);
  posted_[ticket] = std::move(notice);
  return ticket;
}

std::optional<Notice> NoticeBoard::find(uint64_t ticket) {
  const std::lock_guard lock(mutex_);
  const auto found = posted_.find(ticket);
  return found == posted_.end() ? std::nullopt : std::optional(found->second);
}

void NoticeBoard::committed(uint64_t ticket, Lsn end) {
  const std::lock_guard lock(mutex_);
  auto entry = posted_.extract(ticket);
  if (entry && (!entry.mapped().divergence || entry.mapped().is_followed)) {
    unsettled_.emplace_back(end, std::move(entry.mapped().baseline));
  }
}

void NoticeBoard::post_counters(UnixMicros sent_at, const std::vector<Counter>& counters) {
  const std::lock_guard lock(mutex_);
  for (const Counter& counter : counters) counters_[counter.sequence] = {sent_at, counter};
}

std::vector<Counter> NoticeBoard::take_counters(UnixMicros sent_at) {
  const std::lock_guard lock(mutex_);
  std::vector<Counter> due;
  std::erase_if(counters_, [&](const auto& entry) {
    if (entry.second.first <= sent_at) due.push_back(entry.second.second);
    return entry.second.first <= sent_at;
  });
  return due;
}

void NoticeBoard::settle(Lsn durable) {
  const std::lock_guard lock(mutex_);
  Ledger::Changes changes;
  for (; !unsettled_.empty() && unsettled_.front().first <= durable; unsettled_.pop_front()) {
    const Baseline& baseline = unsettled_.front().second;
    store_baseline(changes, baseline.schema.id, &baseline);
  }
  if (!changes.empty()) ledger_.update(changes);
}

}  // namespace strait::postgresql
