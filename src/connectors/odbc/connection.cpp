#include "connectors/odbc/connection.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "base/wait.h"
#include "connectors/odbc/driver_manager.h"
#include "connectors/odbc/statement.h"
#include "connectors/odbc/utf16.h"
#include "engine/connection_string.h"

namespace strait::odbc {
namespace {

constexpr SQLULEN kLoginSeconds = 15;
constexpr SQLSMALLINT kMaxDiagnostics = 64;
constexpr const char* kConnecting = "connect through ODBC";

template <typename Unit, size_t kSize>
std::string terminated_text(const std::array<Unit, kSize>& buffer) {
  std::basic_string<Unit> units(buffer.begin(), std::ranges::find(buffer, 0));
  if constexpr (sizeof(Unit) == 1) {
    return units;
  } else {
    // A full buffer may end within a character.
    if (units.size() + 1 >= kSize && (units.back() & 0xfc00) == 0xd800) units.pop_back();
    std::string text;
    from_utf16(units, text);
    return text;
  }
}

template <typename Unit, typename DriverUnit, typename Function>
std::vector<Diagnostic> read_diagnostics(const Function& get, SQLSMALLINT kind, SQLHANDLE handle) {
  std::vector<Diagnostic> records;
  for (SQLSMALLINT i = 1; i <= kMaxDiagnostics; ++i) {
    std::array<Unit, 8> state{};
    std::array<Unit, 1024> message{};
    SQLINTEGER native = 0;
    SQLSMALLINT size = 0;
    if (!SQL_SUCCEEDED(get(kind, handle, i, reinterpret_cast<DriverUnit*>(state.data()), &native,
                           reinterpret_cast<DriverUnit*>(message.data()), message.size(), &size))) {
      break;
    }
    records.push_back({terminated_text(state), native, terminated_text(message)});
  }
  return records;
}

/// Whether a character beyond Latin-1 reaches the driver and comes back.
bool keeps_utf16(SQLHDBC handle) {
  std::u16string sent = u"SELECT '\u4e2d'";
  std::array<char16_t, 64> back{};
  SQLINTEGER size = 0;
  const SQLRETURN result =
      SQLNativeSqlW(handle, reinterpret_cast<SQLWCHAR*>(sent.data()), SQL_NTS,
                    reinterpret_cast<SQLWCHAR*>(back.data()), back.size() / 2, &size);
  return !SQL_SUCCEEDED(result) || std::ranges::count(back, u'\u4e2d') > 0;
}

}  // namespace

int64_t ResultRow::number(size_t column) const {
  int64_t value = 0;
  return absl::SimpleAtoi(text(column), &value) ? value : 0;
}

Connection::Connection(const std::string& connection_string,
                       const std::optional<std::string>& password, std::stop_token stop)
    : stop_(std::move(stop)) {
  try {
    connect(connection_string, password);
  } catch (...) {
    release();
    throw;
  }
}

Connection::~Connection() { release(); }

void Connection::connect(const std::string& connection_string,
                         const std::optional<std::string>& password) {
  throw_if_stopped(stop_);
  SQLAllocHandle(SQL_HANDLE_ENV, nullptr, &environment_);
  SQLSetEnvAttr(environment_, SQL_ATTR_ODBC_VERSION, as_attribute(SQL_OV_ODBC3), 0);
  check(kConnecting, SQLAllocHandle(SQL_HANDLE_DBC, environment_, &handle_));
  SQLSetConnectAttrW(handle_, SQL_ATTR_LOGIN_TIMEOUT, as_attribute(kLoginSeconds), 0);
  const std::string text =
      password ? with_attribute(connection_string, "PWD", *password) : connection_string;
  // The driver manager mangles other characters on their way to a driver without UTF-16, and which
  // kind a driver is shows only once it has connected.
  if (!std::ranges::all_of(text, absl::ascii_isascii)) {
    log_in(text, false);
    if (!keeps_utf16(handle_)) return;
    SQLDisconnect(handle_);
  }
  log_in(text, true);
}

void Connection::log_in(std::string text, bool in_utf16) {
  product_.clear();
  is_wide_ = in_utf16;
  std::u16string units = to_utf16(text);
  // PostgreSQL's driver calls setlocale here, which no two threads may do at once.
  static std::mutex connecting;
  const std::lock_guard lock(connecting);
  const SQLRETURN result =
      in_utf16 ? SQLDriverConnectW(handle_, nullptr, reinterpret_cast<SQLWCHAR*>(units.data()),
                                   SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT)
               : SQLDriverConnect(handle_, nullptr, reinterpret_cast<SQLCHAR*>(text.data()),
                                  SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT);
  if (!SQL_SUCCEEDED(result)) {
    std::vector<Diagnostic> records = diagnostics(SQL_HANDLE_DBC, handle_);
    for (Diagnostic& record : records) {
      record.message.resize(std::min(record.message.find("PWD="), record.message.size()));
    }
    throw driver_error(kConnecting, "", records, false);
  }
  is_wide_ = in_utf16 && keeps_utf16(handle_);
  product_ = info_text(SQL_DBMS_NAME);
  if (product_.empty()) product_ = "an unnamed database";
}

void Connection::release() {
  if (handle_ != nullptr) {
    // Some drivers commit when they disconnect.
    if (!product_.empty()) SQLEndTran(SQL_HANDLE_DBC, handle_, SQL_ROLLBACK);
    SQLDisconnect(handle_);
    SQLFreeHandle(SQL_HANDLE_DBC, handle_);
  }
  if (environment_ != nullptr) SQLFreeHandle(SQL_HANDLE_ENV, environment_);
}

int64_t Connection::execute(std::string_view action, std::string_view sql,
                            const TextArguments& arguments) {
  return Statement(*this, action).execute_once(sql, arguments);
}

std::vector<ResultRow> Connection::query(std::string_view action, std::string_view sql,
                                         const TextArguments& arguments) {
  Statement statement(*this, action);
  statement.execute_once(sql, arguments);
  return statement.fetch_all();
}

void Connection::stream(std::string_view action, std::string_view sql,
                        const TextArguments& arguments, const RowSink& sink) {
  Statement statement(*this, action);
  statement.execute_once(sql, arguments);
  statement.fetch(sink);
}

void Connection::set_autocommit(bool on) {
  const char* const action = on ? "end a transaction" : "start a transaction";
  const SQLULEN wanted = on ? SQL_AUTOCOMMIT_ON : SQL_AUTOCOMMIT_OFF;
  check(action, SQLSetConnectAttrW(handle_, SQL_ATTR_AUTOCOMMIT, as_attribute(wanted), 0));
  SQLULEN mode = 0;
  check(action, SQLGetConnectAttrW(handle_, SQL_ATTR_AUTOCOMMIT, &mode, 0, nullptr));
  if (mode != wanted) {
    throw Error(std::string("cannot ") + action, "the driver does not let autocommit be changed",
                "use a driver, and settings of it, that allow transactions");
  }
}

void Connection::commit() { check("commit", SQLEndTran(SQL_HANDLE_DBC, handle_, SQL_COMMIT)); }

void Connection::rollback() {
  check("roll back", SQLEndTran(SQL_HANDLE_DBC, handle_, SQL_ROLLBACK));
}

std::string Connection::info_text(uint16_t item) const {
  SQLSMALLINT size = 0;
  std::array<char16_t, 512> units{};
  std::array<char, 1024> bytes{};
  if (is_wide_) {
    SQLGetInfoW(handle_, item, units.data(), sizeof units, &size);
  } else {
    SQLGetInfo(handle_, item, bytes.data(), sizeof bytes, &size);
  }
  return is_wide_ ? terminated_text(units) : terminated_text(bytes);
}

uint32_t Connection::info_number(uint16_t item) const {
  // An item has 16 or 32 bits.
  static_assert(std::endian::native == std::endian::little);
  uint64_t number = 0;
  SQLGetInfo(handle_, item, &number, sizeof(uint32_t), nullptr);
  return static_cast<uint32_t>(number);
}

std::vector<Diagnostic> Connection::diagnostics(int16_t kind, void* handle) const {
  return is_wide_ ? read_diagnostics<char16_t, SQLWCHAR>(SQLGetDiagRecW, kind, handle)
                  : read_diagnostics<char, SQLCHAR>(SQLGetDiagRec, kind, handle);
}

Error Connection::failure(std::string_view action, std::span<const Diagnostic> records) const {
  throw_if_stopped(stop_);
  SQLULEN dead = SQL_CD_FALSE;
  if (!product_.empty()) SQLGetConnectAttrW(handle_, SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr);
  return driver_error(action, product_, records, dead == SQL_CD_TRUE);
}

void Connection::check(std::string_view action, int16_t result) const {
  if (!SQL_SUCCEEDED(result)) throw failure(action, diagnostics(SQL_HANDLE_DBC, handle_));
}

}  // namespace strait::odbc
