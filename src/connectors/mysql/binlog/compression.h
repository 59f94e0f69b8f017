#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/mysql/binlog/event.h"

struct ZSTD_DCtx_s;

/// All of these throw MalformedBytes, and take memory only as bytes come out.
namespace strait::mysql {

/// The packed part of one of MariaDB's compressed events. Returns a view of `scratch`.
std::string_view inflate_event(std::string_view packed, std::string& scratch);

/// A value of one of MariaDB's COMPRESSED columns. Returns a view of either argument.
std::string_view inflate_value(std::string_view stored, std::string& scratch);

/// Unpacks MySQL's compressed transactions, holding one of their events at a time.
class PayloadReader {
 public:
  void read(std::string_view body, const std::function<void(const Event&)>& sink);

 private:
  struct Free {
    void operator()(ZSTD_DCtx_s* context) const;
  };

  std::unique_ptr<ZSTD_DCtx_s, Free> context_;
  std::string buffer_;
};

}  // namespace strait::mysql
