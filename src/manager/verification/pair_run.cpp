#include "manager/verification/pair_run.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/wait.h"
#include "verify/evidence/difference_xml.h"
#include "verify/repair.h"

namespace strait::verification {
namespace {

constexpr size_t kLongestPreview = 1 << 20;
constexpr const char* kSharesKey =
    "not repaired: chosen rows that share their key with rows that are not chosen";

void take_status(PairResult& result, const TableReport& table) {
  if (table.error) {
    result.error = *table.error;
  } else if (table.has_differences()) {
    result.status = PairStatus::out_of_sync;
  } else if (table.in_flight > 0) {
    result.error = fmt::format("{} rows were still in flight, so they are not known to be equal",
                               table.in_flight);
  } else {
    result.status = PairStatus::in_sync;
  }
}

class Attempt {
 public:
  Attempt(const RunContext& context, const Profile& profile, PairOutcome& outcome)
      : context_(context),
        profile_(profile),
        result_(outcome.result),
        detail_(outcome.detail),
        format_(profile.text(parameter::kFormat)),
        chosen_rows_(context.run.request.chosen_rows.begin(),
                     context.run.request.chosen_rows.end()) {
    if (result_.has_tried_repair) return;
    rows_.emplace(context.files, context.archive.binary_rows(result_));
    remove_difference_xml(context.files, context.archive.xml_stem(result_));
  }

  void run(Survey& survey, const TablePair& tables, const CompareOptions& options) {
    CompareReport last;
    survey.with_pair(tables, options, std::bind_front(&Attempt::keep_rows, this),
                     [&](Comparison& comparison) {
                       if (options.recheck) require_last_results(comparison);
                       last = !options.for_repair             ? compare(comparison, options.recheck)
                              : context_.run.request.previews ? preview(comparison)
                                                              : mend(comparison);
                     });
    throw_if_stopped(context_.stop);
    record(last);
    if (last.was_interrupted)
      throw Error("cannot finish the pair", last.tables.front().error.value_or(""),
                  "run the job again", Retry::automatic);
    take_status(result_, last.tables.front());
  }

 private:
  struct Declined {};

  /// Results that are older than the job's last run say nothing of what that one found or missed.
  void require_last_results(const Comparison& comparison) const {
    const auto last = std::ranges::find_if(context_.runs_of_job, [&](const Run& run) {
      const RunRequest& asked = run.request;
      return run.id < context_.run.id && !asked.rechecks &&
             (asked.group.empty() || asked.group == result_.group) &&
             (asked.pair.empty() || asked.pair == result_.name);
    });
    const UnixMicros since = last == context_.runs_of_job.end() ? 0 : last->started;
    const std::string path = comparison.results_path();
    if (context_.files.exists(path) && StoredRun(context_.files, path, true).started() >= since)
      return;
    throw Error("cannot recheck", "the job's last run did not finish the pair as it is now",
                "give the same partitions, or run the job without -rR");
  }

  /// A row that has changed since it was chosen has another id, and is left alone. So is one that
  /// shares its key with a row that is not chosen, as a key is repaired whole.
  void note_choice(const Pair& pair, const Reading& reading, size_t index, const std::string& key) {
    const std::vector<DifferingRow> rows = differing_rows(pair, reading, index);
    const auto chosen = std::ranges::count_if(
        rows, [&](const DifferingRow& row) { return chosen_rows_.contains(row.id()); });
    chosen_keys_.erase(key);
    if (chosen == std::ssize(rows)) {
      chosen_keys_.insert(key);
    } else if (chosen > 0 && std::ranges::count(detail_.remarks, kSharesKey) == 0) {
      detail_.remarks.emplace_back(kSharesKey);
    }
  }

  [[nodiscard]] bool takes_key(const std::string& key) const {
    return chosen_rows_.empty() || chosen_keys_.contains(key);
  }

  void keep_rows(const Pair& pair, const Reading& reading, std::span<const std::string> all_keys,
                 std::span<const size_t> keys) {
    for (const size_t key : chosen_rows_.empty() ? std::span<const size_t>() : keys)
      note_choice(pair, reading, key, all_keys[key]);
    if (!rows_) return;
    if (format_ != "none") rows_->add(pair, reading, keys);
    const uint64_t most = profile_.number(parameter::kMostDifferences);
    differing_keys_ += keys.size();
    if (differing_keys_ <= most || most == 0) return;
    throw Error("stopped comparing", fmt::format("more than {} rows are out of sync", most),
                "reload the table, or raise max-oos-record in the profile");
  }

  /// Only the first compare counts, not those that follow a repair.
  void record(const CompareReport& report) {
    if (!rows_) return;
    detail_.found = report;
    const TableReport& found = report.tables.front();
    result_.rows = found.rows;
    result_.target_rows = found.target_rows;
    result_.inserts = found.missing;
    result_.updates = found.changed;
    result_.deletes = found.extra;
    result_.in_flight = found.in_flight;
    const bool has_file = rows_->finish(found.verdict() != Verdict::incomplete);
    rows_.reset();
    if (!has_file || format_ == "binary") return;
    const std::string path = context_.archive.binary_rows(result_);
    DifferenceReader rows(context_.files, path);
    write_difference_xml(rows, context_.files, context_.archive.xml_stem(result_),
                         profile_.number(parameter::kChunkRows));
    if (format_ == "xml") context_.files.remove(path);
  }

  void approve(const CompareReport& found, const std::vector<std::string>& mass_deletes) {
    record(found);
    result_.has_tried_repair = true;
    result_.not_repaired = found.tables.front().differing_rows();
    if (found.tables.front().error) {
      detail_.remarks.emplace_back("not repaired, because the compare did not finish");
    } else if (!mass_deletes.empty() && chosen_rows_.empty() &&
               !profile_.is_on(parameter::kMassDelete)) {
      detail_.remarks.push_back(fmt::format(
          "not repaired, because that would delete {}; set allow-mass-delete in the profile",
          mass_deletes.front()));
    } else {
      // This outlasts a crash, after which the resumed run finds only what is left.
      return log::info(fmt::format(
          "run {} repairs {} rows of {}", context_.run.id,
          chosen_rows_.empty() ? result_.not_repaired : chosen_keys_.size(), result_.target));
    }
    declined_ = found;
    throw Declined();
  }

  CompareReport preview(Comparison& comparison) {
    std::string script;
    const auto is_full = [&] { return script.size() > kLongestPreview; };
    RepairReport report =
        repair(comparison,
               {.script = [&](const std::string& line) { script += is_full() ? "" : line + '\n'; },
                .takes_key = [&](const std::string& key) { return !is_full() && takes_key(key); }});
    publish_file(context_.files, context_.archive.script(result_), script);
    return std::move(report.found);
  }

  CompareReport mend(Comparison& comparison) try {
    RepairReport report =
        repair(comparison, {.approve = std::bind_front(&Attempt::approve, this),
                            .takes_key = std::bind_front(&Attempt::takes_key, this)});
    const TableRepair& done = report.tables.front();
    result_.repaired += done.inserted + done.updated + done.deleted;
    result_.not_repaired = report.verified.tables.front().differing_rows();
    for (const std::string& reason : done.reasons)
      detail_.remarks.push_back("not repaired: " + reason);
    return std::move(report.verified);
  } catch (const Declined&) {
    return declined_;
  }

  const RunContext& context_;
  const Profile& profile_;
  PairResult& result_;
  PairDetail& detail_;
  const std::string format_;
  const std::set<std::string> chosen_rows_;
  std::set<std::string> chosen_keys_;
  std::optional<DifferenceWriter> rows_;  ///< Until what was found is recorded.
  uint64_t differing_keys_ = 0;
  CompareReport declined_;
};

}  // namespace

Profile profile_for(const Configuration& configuration, const RunRequest& request,
                    const XmlElement* pair) {
  std::string name = request.profile;
  if (name.empty() && pair != nullptr) name = (*pair)["profile-name"];
  if (name.empty()) name = configuration.require("job", request.job)["profile"];
  Profile chosen(configuration, name);
  for (const auto& [parameter, value] : request.parameters) chosen.set(parameter, value);
  return chosen;
}

void attempt_pair(const RunContext& context, const Profile& profile, Survey& survey,
                  const TablePair& tables, const CompareOptions& options, PairOutcome& outcome) {
  Attempt(context, profile, outcome).run(survey, tables, options);
}

void mark_cancelled(const RunContext& context, PairOutcome& outcome) {
  outcome.result.status = PairStatus::cancelled;
  if (outcome.result.has_tried_repair) {
    outcome.detail.remarks.emplace_back(
        "cancelled during the repair, which may have written more rows than are counted");
  } else {
    context.files.remove(context.archive.binary_rows(outcome.result));
  }
}

}  // namespace strait::verification
