#include "platform/linux/jit/map_requester.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "core/base/error.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

// A runtime is most easily harmed while it starts, and a build's many short processes are not worth asking.
constexpr Nanoseconds least_age = 1s;

}  // namespace

MapRequester::~MapRequester() {
  if (updating_.valid()) updating_.wait();
  clean_up([] {});
}

void MapRequester::poll() {
  if (updating_.valid() && updating_.wait_for(0s) != std::future_status::ready) return;
  if (!failure_.empty() || !updates_.is_due(Clock::now()) || process_.age() < least_age) return;
  updating_ = std::async(std::launch::async, [this] {
    const TimePoint start = Clock::now();
    update();
    updates_.done(start, Clock::now());
  });
}

void MapRequester::finish(const std::function<void()>& hold_map) {
  if (updating_.valid()) updating_.wait();
  if (failure_.empty() && process_.age() >= least_age) update();
  clean_up(hold_map);
}

void MapRequester::update() {
  if (!process_.status()) return;
  if (!request_) request_ = make_jvm_request(process_);
  if (!request_) request_ = make_dotnet_request(process_);
  if (!request_) return;
  const std::optional<struct stat> map = process_.status_in_tmp(process_.map_name());
  const bool is_from_before = map && !request_->has_caused(*map);
  if (is_from_before && request_->keeps_own_map() && process_.has_written(*map)) return;
  attempt([&] {
    if (is_from_before) set_aside(*map);
    request_->update();
  });
}

// The runtime would write over it, and the user may need it for another recording.
void MapRequester::set_aside(const struct stat& map) {
  const std::string name = process_.map_name() + ".before-prof";
  if (!S_ISREG(map.st_mode) || map.st_uid != process_.user() ||
      renameat2(process_.tmp(), process_.map_name().c_str(), process_.tmp(), name.c_str(), RENAME_NOREPLACE) != 0)
    throw Error(fmt::format("/tmp/{} could not be set aside", process_.map_name()),
                fmt::format("remove it, and any /tmp/{}", name));
  set_aside_name_ = name;
}

void MapRequester::clean_up(const std::function<void()>& hold_map) {
  if (!request_) return;
  attempt([&] { request_->stop(); });
  hold_map();
  const std::optional<struct stat> map = process_.status_in_tmp(process_.map_name());
  if (map && request_->has_caused(*map)) unlinkat(process_.tmp(), process_.map_name().c_str(), 0);
  if (!set_aside_name_.empty())
    renameat2(process_.tmp(), set_aside_name_.c_str(), process_.tmp(), process_.map_name().c_str(), RENAME_NOREPLACE);
  omission_ = request_->omission();
  request_.reset();
}

// That a process has ended meanwhile is no failure.
void MapRequester::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (!failure_.empty() || process_.has_ended()) return;
    failure_ = fmt::format("{} gave prof no perf map ({}); {}", request_->runtime(), error.what(),
                           error.hint().empty() ? request_->other_way() : error.hint());
  }
}

}  // namespace prof::platform
