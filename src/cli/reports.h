#pragma once

#include "manager/operations.h"

/// Results for standard output, for people or as JSON.
namespace strait {

void print_check(const CheckReport& report, bool json);
void print_replay(const ReplayReport& report, bool json);
void print_status(const Status& status, bool json);

}  // namespace strait
