// What people write: parameter files, commands, URLs, properties, job XML and the API's requests.

#include <nlohmann/json.hpp>

#include "api/masked_file.h"
#include "api/router.h"
#include "base/text.h"
#include "cli/tools.h"
#include "connectors/debezium/connector.h"
#include "connectors/file/connector.h"
#include "connectors/kafka/connector.h"
#include "connectors/kafka/handler_properties.h"
#include "connectors/kafka/java_properties.h"
#include "connectors/module/connector.h"
#include "connectors/mysql/connector.h"
#include "connectors/odbc/connector.h"
#include "connectors/oracle/connector.h"
#include "connectors/postgresql/connector.h"
#include "connectors/sqlite/connector.h"
#include "engine/connection_string.h"
#include "fuzzing.h"
#include "manager/verification/cron.h"
#include "manager/verification/grammar.h"
#include "manager/verification/server_settings.h"
#include "mapping/row_mapper.h"
#include "params/read.h"
#include "shell/words.h"
#include "trail/fake_file_system.h"
#include "verify/format.h"

namespace strait::fuzz {
namespace {

void map_a_row(const TableRule& rule, const RuleSet& rules) try {
  const std::string image = sample_image();
  const RowMapper mapper(sample_table(), rule, nullptr, rules);
  const Record record{.kind = RecordKind::update, .before = image, .after = image};
  const ChangeContext context;
  Environment environment;
  Arena arena;
  Frame frame{record, context, environment, arena};
  mapper.decode(frame);
  std::ignore = mapper.tokens(frame);
  std::ignore = mapper.columns().map(frame);
  std::ignore = mapper.filter(frame);
} catch (const Error& error) {
  ensure(!error.remedy().empty(), "an error has a remedy");
}

/// Any text must give diagnostics that can be printed, and what is accepted must map a row.
bool is_accepted(std::string_view text) {
  FakeFileSystem files;
  const ParameterFile file =
      read_parameters(files, "fuzz.prm", {.home = "home", .text = std::string(text)});
  bool accepted = true;
  for (const Diagnostic& diagnostic : file.diagnostics) {
    ensure(diagnostic.line > 0 && diagnostic.column > 0 && is_utf8(to_string(diagnostic)),
           "a diagnostic has a place, and is UTF-8");
    accepted &= diagnostic.severity == Diagnostic::Severity::notice;
  }
  for (const TableRule& rule : file.parameters.rules.rules) {
    if (accepted) map_a_row(rule, file.parameters.rules);
  }
  return accepted;
}

/// The files of a verdict that may have any name.
Parts forms(const std::string& verdict) {
  Parts texts;
  for (const std::string& form :
       parts_of(sample("tests/system/forms/" + verdict + ".txt"), 1, "=== ")) {
    const size_t end = form.find('\n');
    if (end != form.npos && form.find(" @ ") > end) texts.push_back(form.substr(end + 1));
  }
  return texts;
}

bool read_expression(std::string_view text) {
  return is_accepted("EXTRACT e\nTABLE t, COLMAP (id = id, a = " + std::string(text) + ");");
}

/// What a caller is shown of a file must be taken back unchanged, or refused.
bool mask_and_unmask(std::string_view text) {
  FakeFileSystem files;
  const Home home(files, "/home");
  bool has_secret = false;
  for (const char* name : {"r.prm", "r.properties"}) {
    const api::MaskedFile file(home, name);
    files.overwrite(file.path(), std::string(text));
    has_secret |= file.unmasked(file.shown()) != file.shown();
  }
  return has_secret;
}

bool read_command(std::string_view line) {
  std::ignore = shell::masked(std::string(line));
  shell::Words words(line);
  words.choose({"ADD", "ALTER", "DBLOGIN", "START"}, "a command");
  while (!words.at_end()) {
    if (words.accept("BEGIN")) {
      words.time();
    } else if (words.accept("ATCSN")) {
      words.csn();
    } else {
      words.take("a word");
    }
  }
  return true;
}

/// The parts are the arguments. Whether any of the tools takes them.
bool read_tool_flags(std::string_view bytes) {
  const Parts arguments = parts_of(bytes);
  return std::ranges::count_if(kTools, [&](const Tool& tool) {
           try {
             return tool.syntax != nullptr &&
                    ToolFlags(tool.syntax().flags, arguments, true).number("-wlport", 1, 65535) > 0;
           } catch (const BadSyntax&) {
             return false;
           }
         }) > 0;
}

bool read_url(std::string_view url) {
  static const Registry registry({postgresql::connector(), mysql::connector(), sqlite::connector(),
                                  kafka::connector(), file::connector(), modules::connector(),
                                  debezium::connector(), oracle::connector(), odbc::connector()});
  // These would open whatever file the damage names.
  const std::string plain = ascii_lower(percent_decode(url).value_or(std::string(url)));
  if (plain.find("tables=/") != plain.npos || plain.find("config=") != plain.npos) return false;
  return !registry.resolve(url).text.empty();
}

bool read_client_properties(std::string_view text) {
  const std::string path = write_scratch("client.properties", text);
  return !kafka::for_librdkafka(kafka::read_properties(path), path).empty();
}

bool read_handler_properties(std::string_view text) {
  static const std::string producer =
      write_scratch("kafka-producer-default.properties", "bootstrap.servers=broker:9092");
  if (ascii_lower(text).find("configfile") != text.npos) return false;
  return kafka::url_of_handler(write_scratch("r.properties", text), scratch_directory())
      .has_value();
}

bool read_jobs(std::string_view xml) {
  XmlElement root = parse_xml(xml, "jobs.xml");
  std::ignore = to_xml(root);
  verification::Document document{"jobs.xml"};
  verification::check_grammar(root, document);
  for (const XmlElement& object : root.children) verification::check_whole(object, document);
  return true;
}

bool read_schedule(std::string_view text) {
  return verification::Cron(std::string(text), "cannot use it").next(1'800'000'000'000'000) > 0;
}

bool read_server_settings(std::string_view text) {
  FakeFileSystem files;
  const Home home(files, "/home");
  files.overwrite(home.resolve("veridata.cfg"), std::string(text));
  return !verification::ServerSettings(home).all().empty();
}

/// The parts are the method, the path and the body.
bool read_request(std::string_view bytes) {
  static const api::Router router;
  const Parts parts = parts_of(bytes, 3);
  http::Fields names;
  std::ignore = router.read_body(router.find({parts[0], parts[1]}, names), parts[2]);
  return true;
}

Parts sample_urls() {
  return {"postgresql://ann:p%40ss@db:5432/shop?sslmode=require",
          "mysql://ann@[::1]:3306/shop?password=secret",
          "sqlite:///data/app.db",
          "kafka://a:9092,b:9092/shop?envelope=goldengate&key=${primaryKeys[-]}&topic=${tableName}",
          "file:///data/out?format=csv",
          "module:///bin/capture?database=a&password=b",
          "debezium:///data/events?keys=a:id,b:id%2Bline&order=a,b&decimals=string",
          "oracle://ann:secret@db:1521/sales?driver=Oracle&pdb=SALES",
          "odbc:DSN=shop;UID=ann;PWD={a;}}b}"};
}

}  // namespace

Parsers settings_parsers() {
  const auto is_faulty = [](std::string_view text) { return !is_accepted(text); };
  Parts faulty = forms("malformed");
  std::ranges::move(forms("refused"), std::back_inserter(faulty));
  return {
      {"parameters", is_accepted, forms("accepted"), 5000},
      {"faulty-parameters", is_faulty, faulty},
      {"expression", read_expression, parts_of(sample("tests/fuzz/seeds/expressions")), 5000},
      {"masked",
       mask_and_unmask,
       {"REPLICAT r\r\nUSERID u, PASSWORD x\r\nsasl.password=a\\\nb\n"},
       500},
      {"command",
       read_command,
       {"add extract e1, tranlog, begin 2026-01-31 08:00:00 -- why", "sta r1, atcsn 16/B374D848!",
        "dblogin sourcedb postgresql://h/a,b,password 'it''s' \"a\".\"b\";"}},
      {"tool-flags",
       read_tool_flags,
       {joined({"-j", "shop", "-port", "7809", "--home=a", "-repair"})},
       500},
      {"url", read_url, sample_urls()},
      {"connection-string", calling(parse_connection_string), {"Driver = {a}}b} ;;UID=ann;x="}},
      {"client-properties",
       read_client_properties,
       {"# a\r\nacks : all\nsasl.jaas.config=M required \\\n username=\"a\" password='b\\=';\n"
        "ssl.truststore.type=PEM\nssl.truststore.location=ca.pem\n"},
       500},
      {"handler-properties",
       read_handler_properties,
       {"gg.handlerlist=k\ngg.handler.k.type=kafka\ngg.handler.k.format=json\n"
        "gg.handler.k.topicMappingTemplate=${tableName}\ngg.handler.k.format.includeTokens=true\n"},
       500},
      {"jobs",
       read_jobs,
       {sample("examples/verification/jobs.xml"),
        R"(<configuration><job name="j" schedule="@daily"><description>a &amp; b</description>)"
        R"(</job><profile name="p"><repair><param name="auto-repair" value="true"/></repair>)"
        R"(</profile></configuration>)"}},
      {"schedule", read_schedule, {"*/15 2-4,23 1 jan-mar mon-fri", "@every 1h30m", "@weekly"}},
      {"server-settings",
       read_server_settings,
       {"# a\nserver.retries = 4\nweb.oidc.roles=dba=administrator+values; help=viewer\n"
        "server.repository=sqlite:a.db\nweb.public_url=https://a\n"}},
      {"tolerance", calling(parse_tolerance), {"scale:2, timezone:UTC,trim,precision:6"}, 500},
      {"policy", calling(UnfitPolicy::parse), {"zero-date=null,nul=strip"}, 500},
      {"request",
       read_request,
       {joined({"POST", "/api/v1/users",
                R"({"name": "a", "password": "long enough", "role": "viewer", "grants": []})"}),
        joined({"POST", "/services/d/adminsrvr/v2/replicats/r%31",
                R"({"config": ["REPLICAT r1"], "source": {"name": "bb"}})"})},
       500},
  };
}

}  // namespace strait::fuzz
