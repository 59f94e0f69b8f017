#include "connectors/debezium/connector.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/debezium/decoder.h"
#include "connectors/debezium/stream.h"
#include "connectors/debezium/survey.h"
#include "connectors/feed/feed_source.h"

namespace strait::debezium {
namespace {

using Severity = Finding::Severity;

const std::string kDefaultSchema = feed::kLedgerPrefix + "default_schema";

/// Before every position of the stream's.
const Position kBeginning = "0";

/// Its tables are those of a survey until it is prepared, and then those that the ledger has.
class DebeziumSource final : public feed::FeedSource {
 public:
  DebeziumSource(const DatabaseUrl& url, const SourceContext& given, std::stop_token token)
      : FeedSource(given, std::move(token)), settings_(parse_settings(url)) {}

  std::vector<Finding> check(std::span<const TableId> /*tables*/) override {
    std::vector<Finding> findings;
    const bool has_transactions = is_prepared() ? context.ledger->get(kHasTransactions).has_value()
                                                : surveyed().has_boundaries;
    if (!has_transactions || !settings_.uses_transactions) {
      findings.push_back({Severity::warning, kWeakerGuarantee,
                          "for whole transactions, set provide.transaction.metadata=true in "
                          "Debezium, and give Strait its transaction topic too"});
    }
    if (is_prepared()) return findings;
    if (!surveyed().inferred.empty()) {
      findings.push_back(
          {Severity::warning,
           fmt::format("the messages of {} have no schemas, so values stay as they are written: "
                       "dates as numbers, and decimals and bytes as base64",
                       fmt::join(surveyed().inferred, ", ")),
           "set schemas.enable=true in Debezium's converter, or declare them in the URL's "
           "`tables`"});
    }
    for (const auto& [name, key] : settings_.keys) {
      if (std::ranges::none_of(tables(), [&, &wanted = name](const auto& table) {
            const TableName& has = table.second.schema.name;
            return has.name == wanted || has.display() == wanted;
          })) {
        findings.push_back({Severity::warning,
                            fmt::format("the URL has a key for {}, which has no change yet", name),
                            "check its spelling"});
      }
    }
    return findings;
  }

  void prepare(std::span<const TableId> chosen, std::span<const TableId> /*to_load*/,
               LogStart start) override {
    const bool is_afresh = start == LogStart::afresh;
    const feed::Tables& listed = is_afresh ? surveyed().tables : tables();
    Ledger::Changes changes =
        feed::TableBook(*context.ledger).prepare(listed, kBeginning, chosen, {}, start);
    if (is_afresh) {
      changes[kDefaultSchema] = surveyed().default_schema;
      if (surveyed().has_boundaries) changes[kHasTransactions] = "";
    }
    context.ledger->update(changes);
    known_.reset();
  }

  std::unique_ptr<Snapshot> snapshot(size_t /*scanners*/) override {
    return feed::snapshot_before_first_row();
  }

  std::unique_ptr<ChangeStream> stream(const Position& resume) override {
    return open_stream(settings_, context, resume, stop);
  }

  LogRetention retention() override { return {.expires = true}; }

  void remove() override { context.ledger->update(feed::erasure(*context.ledger)); }

 private:
  bool is_prepared() { return context.ledger->get(kDefaultSchema).has_value(); }

  const Survey& surveyed() {
    if (survey_) return *survey_;
    const auto from_beginning = [](const std::string& /*lane*/) { return std::nullopt; };
    return survey_.emplace(
        survey(settings_, *open_input(settings_, from_beginning, {}, nullptr, stop)));
  }

  std::vector<TableEntry> list_tables() override {
    known_.reset();
    return FeedSource::list_tables();
  }

  /// Each as it first was, as a load leaves its table for the stream to fill.
  const feed::Tables& tables() override {
    if (!is_prepared()) return surveyed().tables;
    if (known_) return *known_;
    known_.emplace();
    for (const auto& [id, entry] : feed::TableBook(*context.ledger).read()) {
      const auto& version = entry.given ? entry.given : entry.announced;
      if (version && version->definition) known_->emplace(id, *version->definition);
    }
    return *known_;
  }

  std::string default_schema() override {
    if (settings_.default_schema) return *settings_.default_schema;
    return is_prepared() ? *context.ledger->get(kDefaultSchema) : surveyed().default_schema;
  }

  std::string database_identity() override {
    return "debezium:" + (settings_.topics ? settings_.topics->path : settings_.path);
  }

  [[nodiscard]] std::string remedy_for_old_rows() const override {
    return "have the database log whole rows, as REPLICA IDENTITY FULL does, and add "
           "old_rows=whole to the URL";
  }

  const Settings settings_;
  std::optional<Survey> survey_;
  std::optional<feed::Tables> known_;
};

}  // namespace

Connector connector() {
  return {
      .schemes = {"debezium"},
      .example_url = "debezium:events.jsonl",
      .normalize =
          [](const DatabaseUrl& url) {
            const Settings settings = parse_settings(url);
            return settings.topics ? url.text : feed::with_path(url, settings.path);
          },
      .open_source =
          [](const DatabaseUrl& url, const SourceContext& context, std::stop_token stop) {
            return std::make_unique<DebeziumSource>(url, context, std::move(stop));
          },
  };
}

}  // namespace strait::debezium
