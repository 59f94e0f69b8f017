#include "manager/verification/report_text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

namespace strait::verification {
namespace {

/// On one line, so that no name or message can pass for a line of ours.
std::string plain(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  return text;
}

class Page {
 public:
  template <typename Value>
  void line(std::string_view label, const Value& value) {
    text += fmt::format("{:>40}: {}\n", label, plain(fmt::format("{}", value)));
  }

  void heading(std::string_view title) { text += fmt::format("\n{}\n", title); }

  void start(const Run& run, const std::string& title, const Labelled& parameters) {
    text = fmt::format("Strait {} Report, format 1\n", title);
    heading("Parameters");
    line("Run ID", run.id);
    line("Job", run.request.job);
    for (const auto& [name, value] : parameters) line(name, value);
  }

  void time(const std::string& label, UnixMicros moment) {
    line(label, moment == 0 ? "" : format_local_time(moment));
  }

  void counts(const Counts& counts) {
    line("Number of Compare Pairs", counts.pairs);
    line("Number of Compare Pairs With Errors", counts.errors);
    line("Number of Compare Pairs With OOS", counts.out_of_sync);
    line("Number of Compare Pairs With No OOS", counts.in_sync);
    line("Number of Compare Pairs Cancelled", counts.cancelled);
  }

  void performance(const char* side, const ScanFigures& scan, UnixMicros now) {
    const auto seconds = [](Duration time) { return std::chrono::duration<double>(time).count(); };
    heading(
        fmt::format("Performance Statistics for {} Rowhash at {}.", side, format_local_time(now)));
    line("rows", scan.rows);
    line("duration (secs)", fmt::format("{:.3f}", seconds(scan.time)));
    line("rows/sec", fmt::format("{:.0f}", scan.rows / std::max(seconds(scan.time), 1e-6)));
    line("row bytes", scan.bytes);
    line("bytes/row", scan.bytes / std::max<uint64_t>(scan.rows, 1));
    line("rows skipped", scan.skipped);
    line("time until first row", fmt::format("{:.3f}", seconds(scan.until_first_row)));
  }

  std::string text;
};

void add_findings(Page& page, const CompareReport& found, UnixMicros now) {
  const TableReport& table = found.tables.front();
  page.line("Scope", found.scope);
  page.line("Key", table.key.empty() ? "none; whole rows are matched"
                                     : fmt::format("{}", fmt::join(table.key, ", ")));
  page.line("Suspects Confirmed", found.confirmation);
  page.line("Suspects Found In Sync", table.in_sync);
  for (const std::string& mismatch : table.mismatches) page.line("Mismatch", mismatch);
  for (const std::string& tolerance : table.tolerances) page.line("Tolerance", tolerance);
  for (const std::string& note : table.notes) page.line("Note", note);
  if (!found.was_interrupted) {
    for (const std::string& caveat : found.caveats) page.line("Note", caveat);
  }
  page.performance("source", table.source_scan, now);
  page.performance("target", table.target_scan, now);
  if (!table.samples.empty())
    page.heading(fmt::format("Out-of-Sync Rows, the first {}", table.samples.size()));
  for (const Sample& sample : table.samples) page.text += plain(to_string(sample)) + '\n';
}

}  // namespace

std::string pair_report(const Run& run, const PairResult& pair, const PairDetail& detail) {
  Page page;
  page.start(run, "Compare Pair", detail.parameters);
  page.heading("Summary");
  page.time("Start Time", pair.started);
  page.time("Stop Time", pair.finished);
  page.line("Duration (secs)", fmt::format("{:.3f}", (pair.finished - pair.started) / 1e6));
  page.line("Completion Status", to_string(pair.status));
  if (!pair.error.empty()) page.line("Error", pair.error);
  page.line("Source Rows", pair.rows);
  page.line("Target Rows", pair.target_rows);
  page.line("Rows Out-of-Sync", pair.inserts + pair.updates + pair.deletes);
  page.line("Inserts", pair.inserts);
  page.line("Updates", pair.updates);
  page.line("Deletes", pair.deletes);
  page.line("Rows In Flight", pair.in_flight);
  if (pair.has_tried_repair) {
    page.line("Initial Out-of-Sync", pair.inserts + pair.updates + pair.deletes);
    page.line("Repaired", pair.repaired);
    page.line("Not Repaired", pair.not_repaired);
  }
  for (const std::string& remark : detail.remarks) page.line("Note", remark);
  if (detail.found) add_findings(page, *detail.found, pair.finished);
  return page.text;
}

std::string summary_report(const Run& run, const std::string& title, const Labelled& parameters,
                           std::span<const PairResult> pairs) {
  Run part{
      .state = run.state, .started = run.started, .finished = run.finished, .error = run.error};
  for (const PairResult& pair : pairs) part.counts.add(pair);
  if (title != "Job" && !pairs.empty()) {
    part.started = std::ranges::min(pairs, {}, &PairResult::started).started;
    part.finished = std::ranges::max(pairs, {}, &PairResult::finished).finished;
    if (part.counts.cancelled == 0) part.state = Run::State::finished;
  }
  const double seconds = std::max((part.finished - part.started) / 1e6, 1e-3);
  Page page;
  page.start(run, title, parameters);
  page.heading("Summary");
  page.time(title + " Start Time", part.started);
  page.time(title + " Stop Time", part.finished);
  page.counts(part.counts);
  page.line("Rows Compared", part.counts.rows);
  page.line("Rows Out-of-Sync", part.counts.differing_rows);
  page.line("Rows Repaired", part.counts.repaired_rows);
  page.line("rows/sec", fmt::format("{:.0f}", part.counts.rows / seconds));
  page.line(title + " Completion Status", part.completion());
  if (!run.error.empty()) page.line("Error", run.error);
  constexpr const char* kColumns = "{:<12} {:>12} {:>9} {:>9} {:>9} {:>9} {:>9}  {}\n";
  page.text += '\n' + fmt::format(kColumns, "Status", "Rows", "Inserts", "Updates", "Deletes",
                                  "Repaired", "Seconds", "Group: Compare Pair");
  for (const PairResult& pair : pairs) {
    page.text += fmt::format(kColumns, to_string(pair.status), pair.rows, pair.inserts,
                             pair.updates, pair.deletes, pair.repaired,
                             fmt::format("{:.3f}", (pair.finished - pair.started) / 1e6),
                             plain(pair.group + ": " + pair.name));
    if (!pair.error.empty()) page.text += "    " + plain(pair.error) + '\n';
  }
  return page.text;
}

std::string run_summary(const Run& run, const std::string& report_path) {
  Page page;
  page.time("Job Start Time", run.started);
  page.time("Job Stop Time", run.finished);
  page.line("Job Report Filename", report_path);
  page.counts(run.counts);
  page.line("Job Completion Status", run.completion());
  return page.text;
}

}  // namespace strait::verification
