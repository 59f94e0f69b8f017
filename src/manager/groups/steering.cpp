#include "manager/groups/steering.h"

#include <csignal>

#include "base/log.h"
#include "base/task_group.h"
#include "base/wait.h"
#include "transport/server.h"

namespace strait {
namespace {

using namespace std::chrono_literals;
using transport::Message;

std::string minute_of(UnixMicros time) { return format_local_time(time, "%F %H:%M"); }

bool is_due(const ScheduledTask& task, UnixMicros now) {
  const auto field = [&](const char* format) { return std::stoi(format_local_time(now, format)); };
  return field("%H") * 60 + field("%M") == task.minute_of_day &&
         task.weekday.value_or(field("%w")) == field("%w");
}

}  // namespace

void Steering::run(const std::vector<ScheduledTask>& schedule, const std::stop_token& stop) {
  const transport::PathListener listener(socket_path(activity_.home, activity_.group.name));
  TaskGroup tasks(stop);
  tasks.spawn([&] {
    const auto handle = [&](transport::Call& call) {
      call.admit();
      return answer(call.request, call.link->stop());
    };
    transport::serve(listener.descriptor(), nullptr, handle, tasks.token());
  });
  tasks.spawn([&] {
    for (std::string minute = minute_of(system_clock().now());;) {
      system_clock().sleep(1s, tasks.token());
      activity_.publish();
      const UnixMicros now = system_clock().now();
      if (std::exchange(minute, minute_of(now)) == minute_of(now)) continue;
      for (const ScheduledTask& task : schedule) {
        if (!is_due(task, now)) continue;
        if (task.rolls_report) activity_.roll_report();
        activity_.report_statistics();
      }
    }
  });
  tasks.join();
}

Message Steering::answer(const Message& request, const std::stop_token& stop) {
  const std::string action = request.text("action");
  if (action == "statistics")
    return {{{"statistics", activity_.statistics(request.has("reset")).encode()}}};
  if (action == "traffic") {
    return {{{"bytes", std::to_string(traffic.bytes)},
             {"wire_bytes", std::to_string(traffic.wire_bytes)}}};
  }
  if (action == "publish") {
    activity_.publish();
  } else if (action == "report") {
    activity_.report_statistics();
  } else if (action == "rollover") {
    ++rollovers;
  } else if (action == "restart") {
    restart(stop);
  } else if (action == "collisions") {
    handle_collisions(request.text("tables"), request.has("on"));
    restart(stop);
  } else if (action == "resume") {
    const std::lock_guard lock(mutex_);
    if (suspended_ == 0)
      throw Error("cannot resume " + activity_.group.title(), "it is not suspended",
                  "see SEND STATUS");
    ++resumes_;
    changed_.notify_all();
  } else {
    throw Error("cannot steer " + activity_.group.title(),
                "it runs a release that lacks this request", "stop and start it");
  }
  return {};
}

void Steering::suspend(size_t lane, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  log::info("an event action suspends the group until SEND RESUME");
  activity_.note_hindrance(lane, "Suspended");
  ++suspended_;
  const bool is_resumed =
      changed_.wait(lock, stop, [&, seen = resumes_] { return resumes_ != seen; });
  --suspended_;
  activity_.note_hindrance(lane, "");
  if (!is_resumed) throw Stopped();
}

void Steering::handle_collisions(const std::string& tables, bool on) {
  const std::lock_guard lock(mutex_);
  bool is_matched = false;
  for (size_t i = 0; i < rules_.rules.size(); ++i) {
    const TableRule& rule = rules_.rules[i];
    if (!rule.target || (!matches_wildcards(tables, rule.target->display(), true) &&
                         !matches_wildcards(tables, rule.source.display(), true)))
      continue;
    collisions_[i] = on;
    is_matched = true;
  }
  if (is_matched) return;
  throw Error("cannot change HANDLECOLLISIONS", "no MAP has a table that is written as " + tables,
              "write it as its MAP does; a MAP with wildcards changes as a whole");
}

RuleSet Steering::rules() {
  const std::lock_guard lock(mutex_);
  RuleSet rules = rules_;
  for (const auto& [index, on] : collisions_)
    rules.rules[index].toggles.set(Toggle::handle_collisions, on);
  return rules;
}

void Steering::restart(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::string failure = "cannot change " + activity_.group.title() + " while it runs";
  if (activity_.group.is_in_pipeline)
    throw Error(failure, "it is part of the pipeline", "edit its file, then stop and start it");
  if (suspended_ > 0) throw Error(failure, "it is suspended", "SEND RESUME first");
  const uint64_t asked = ++restarts_asked_;
  if (run_) run_->request_stop();
  if (!changed_.wait_for(lock, stop, 1min, [&] { return restarts_done_ >= asked; }))
    throw Error(failure, "it has not taken the change up yet", "see its report");
}

void Steering::restartably(const std::function<void(const std::stop_token&)>& work,
                           const std::stop_token& stop) {
  for (;;) {
    std::stop_source run;
    {
      const std::lock_guard lock(mutex_);
      run_ = run;
      restarts_begun_ = restarts_asked_;
    }
    const std::stop_callback on_stop(stop, [&] { run.request_stop(); });
    try {
      return work(run.get_token());
    } catch (const Stopped&) {
      throw_if_stopped(stop);
    }
  }
}

bool Steering::was_asked_to_restart() {
  const std::lock_guard lock(mutex_);
  return restarts_asked_ > 0;
}

void Steering::set_up_done() {
  activity_.set_running();
  const std::lock_guard lock(mutex_);
  restarts_done_ = restarts_begun_;
  changed_.notify_all();
}

std::unique_ptr<transport::Link> call_process(const Home& home, const std::string& group,
                                              const std::stop_token& stop) {
  Descriptor socket = transport::connect_to_path(socket_path(home, group));
  if (!socket) return nullptr;
  auto link =
      std::make_unique<transport::Link>(transport::Channel(std::move(socket), group), 10s, stop);
  link->raise_limit();
  return link;
}

bool signal_process(const Home& home, const std::string& group, int signal) {
  // The socket proves whose the id is; one in a file could be another process's by now.
  const Descriptor socket = transport::connect_to_path(socket_path(home, group));
  const int process = socket ? transport::origin_of(socket).process : 0;
  return process > 0 && kill(process, signal) == 0;
}

}  // namespace strait
