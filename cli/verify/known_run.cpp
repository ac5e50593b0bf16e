#include "cli/verify/known_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "core/base/error.h"
#include "core/store/reader.h"
#include "platform/helper_process.h"
#include "platform/known_work.h"

namespace prof::cli {
namespace {

using namespace std::chrono_literals;

// Only a hang should meet this. On an emulated processor, planning the probes alone takes 20 s.
constexpr Nanoseconds longest_step = 120s;

std::string text_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

// Another prof, and all that it has printed.
class Child {
 public:
  Child(std::string role, const std::vector<std::string>& arguments)
      : role_(std::move(role)), process_(platform::start_helper_process(arguments)) {}

  HelperProcess& process() { return *process_; }
  std::size_t lines() const { return static_cast<std::size_t>(std::ranges::count(output_, '\n')); }

  // False if the time ran out first.
  template <class IsDone>
  bool run_until(const IsDone& is_done, Nanoseconds patience) {
    for (const TimePoint end = Clock::now() + patience; !is_done();) {
      if (!process_->receive(output_) && !is_done()) throw failure(process_->ending());
      if (Clock::now() >= end) return false;
    }
    return true;
  }

  template <class IsDone>
  void await(const IsDone& is_done) {
    if (!run_until(is_done, longest_step)) throw failure("did not get on");
  }

  void await_end() {
    await([&] { return !process_->receive(output_); });
  }

  std::map<std::string, double> printed() const {
    std::map<std::string, double> values;
    std::istringstream in(output_);
    for (std::string name; in >> name;) in >> values[name];
    return values;
  }

 private:
  Error failure(const std::string& what) const {
    return Error(fmt::format("the {} {}", role_, what), "`prof doctor` shows what works on this machine");
  }

  std::string role_;
  std::unique_ptr<HelperProcess> process_;
  std::string output_;
};

std::vector<std::string> arguments_of(KnownProgram program) {
  return {known_program_command, std::to_string(number(program))};
}

// A recorder does not hold a command that has privileges of its own, and a copy has none.
std::string unprivileged_program(const std::filesystem::path& folder) {
  std::string own = platform::own_program();
  if (!platform::is_own_program_privileged()) return own;
  const std::filesystem::path copy = folder / std::filesystem::path(own).filename();
  std::error_code failure;
  std::filesystem::copy_file(own, copy, std::filesystem::copy_options::skip_existing, failure);
  if (failure) throw Error(fmt::format("cannot copy prof to {}: {}", text_of(folder), failure.message()), "set TMPDIR");
  return text_of(copy);
}

// Attaches to a program that is ready, and lets it begin once sampling has.
Child start_recorder(Child& program, std::vector<std::string> options, const std::filesystem::path& file) {
  program.await([&] { return program.lines() > 0; });
  const auto pid = static_cast<std::uint32_t>(program.printed()["ready"]);
  options.insert(options.begin(), {"record", "-o", text_of(file), "-p", std::to_string(pid)});
  Child recorder("recorder", options);
  recorder.await([&] { return std::filesystem::exists(file); });
  program.process().send("!");
  return recorder;
}

constexpr const char* temporary_hint = "set TMPDIR, or TMP on Windows";

std::filesystem::path temporary_folder() {
  std::error_code failure;
  std::filesystem::path folder = std::filesystem::temp_directory_path(failure);
  if (failure) throw Error("there is no folder for temporary files: " + failure.message(), temporary_hint);
  return folder;
}

}  // namespace

KnownRecorder::KnownRecorder()
    : folder_(temporary_folder() / fmt::format("prof-verify-{:08x}", std::random_device()())) {
  if (std::error_code failure; !std::filesystem::create_directory(folder_, failure))
    throw Error(fmt::format("cannot make the folder {}: {}", text_of(folder_), failure.message()), temporary_hint);
}

KnownRecorder::~KnownRecorder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::filesystem::path KnownRecorder::next_file() { return folder_ / fmt::format("{}.data", ++files_); }

KnownRun KnownRecorder::attach(KnownProgram program, const std::vector<std::string>& options) {
  const std::filesystem::path file = next_file();
  Child target("built-in program", arguments_of(program));
  Child recorder = start_recorder(target, options, file);
  target.await_end();
  recorder.await_end();
  return {store::read(text_of(file)).profile, target.printed()};
}

KnownRun KnownRecorder::launch(KnownProgram program, std::vector<std::string> options) {
  const std::filesystem::path file = next_file();
  options.insert(options.begin(), {"record", "-o", text_of(file)});
  options.insert(options.end(), {"--", unprivileged_program(folder_)});
  std::ranges::copy(arguments_of(program), std::back_inserter(options));
  Child recorder("recorder", options);
  recorder.await([&] { return std::filesystem::exists(file); });
  recorder.await_end();
  return {store::read(text_of(file)).profile};
}

KnownRun KnownRecorder::attach_and_kill(const std::vector<std::string>& options) {
  // The first is for more than the recorder holds back, and the second for more than the pipe can have held.
  constexpr std::size_t lines_before = 60;
  constexpr std::size_t lines_after = 10;
  const std::filesystem::path file = next_file();
  Child target("built-in program", arguments_of(KnownProgram::Endless));
  Child recorder = start_recorder(target, options, file);
  target.await([&] { return target.lines() > lines_before; });
  recorder.process().kill();
  recorder.process().ending();
  const std::size_t lines = target.lines();
  const bool is_alive = target.run_until([&] { return target.lines() > lines + lines_after; }, 5s);
  return {store::read(text_of(file)).profile, {{"alive", is_alive ? 1 : 0}}};
}

}  // namespace prof::cli
