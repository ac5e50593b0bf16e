// A program that loads plugins and does as its arguments say, in turn:
//
//   load FILE, unload       the plugin to use
//   use NAME                the function to call; plugin_round at first
//   run SECONDS             calls it until this thread has used that much CPU time
//   rounds N                calls it N times
//   threads N SECONDS       `run` on N threads at once, each named "worker"
//   parallel N ROUNDS       `rounds` on N threads at once
//   pad BYTES               makes the stacks of `parallel` that much larger
//   churn N                 `run 0.01` on N threads, one after another
//   bursts N                N times: `run 0.002`, then sleep for 8 ms
//   spawn N ROUNDS          N times: `rounds`, then start and join a thread that does nothing
//   swap N FILE FILE        N times for each file: load it, call it for a few rounds, and unload it
//   sleepers N              starts N threads that sleep until the end
//   through-jit             makes later calls from code in no file
//   sleep SECONDS, await FILE, say TEXT, delete FILE, copy FROM TO, clock, pid, exit N, abort
//   child WORDS... end      runs a second host
//   start HOST WORDS... end runs another build of it
//
// `clock` prints the CPU seconds used since the last `clock`. If $HOST_CPU_LOG names a file, a host that comes to the
// end of its words appends all its CPU seconds to that.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <thread>

#include "tests/workloads/host_system.h"

namespace host {

// Under Wine, reading the CPU clock blocks on its server, and on a busy machine a quarter of the samples can land
// there. CPU time never outruns the wall clock, so that is what is watched until the rest could have been used up.
void run_for(Round round, double seconds) {
  using Clock = std::chrono::steady_clock;
  const double end = thread_seconds() + seconds;
  unsigned number = 0;
  for (double left = seconds; left > 0; left = end - thread_seconds()) {
    for (const auto until = Clock::now() + std::chrono::duration<double>(left); Clock::now() < until;) {
      for (int batch = 0; batch < (seconds < 0.1 ? 2 : 40); ++batch) round(number++);
    }
  }
}

void run_rounds(Round round, unsigned count) {
  for (unsigned number = 0; number < count; ++number) round(number);
}

void on_threads(int count, const std::function<void()>& work) {
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      name_thread("worker");
      work();
    });
  }
}

[[gnu::noipa]] void use_once(const std::string& file) {
  void* library = load(file);
  run_rounds(find(library, "plugin_round"), 4);
  unload(library);
}

// A stack through one of these shows which library was loaded.
[[gnu::noipa]] void use_first_library(const std::string& file) {
  use_once(file);
  __asm__ volatile("");
}

[[gnu::noipa]] void use_second_library(const std::string& file) {
  use_once(file);
  __asm__ volatile("");
}

void say(const std::string& text) {
  std::printf("%s\n", text.c_str());
  std::fflush(stdout);
}

void sleep_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

class Script {
 public:
  explicit Script(std::vector<std::string> words) : words_(std::move(words)) {}

  void run() {
    const std::map<std::string, std::function<void()>> verbs{
        {"load", [&] { round_ = find(library_ = load(word()), "plugin_round"); }},
        {"unload", [&] { unload(library_); }},
        {"use", [&] { round_ = find(library_, word()); }},
        {"run", [&] { run_for(round_, number()); }},
        {"rounds", [&] { run_rounds(round_, count()); }},
        {"threads", [&] { threads(); }},
        {"parallel", [&] { parallel(); }},
        {"pad", [&] { padding_ = count(); }},
        {"churn", [&] { repeat([&] { on_threads(1, [&] { run_for(round_, 0.01); }); }); }},
        {"bursts", [&] { repeat([&] { burst(); }); }},
        {"spawn", [&] { spawn(); }},
        {"swap", [&] { swap(); }},
        {"sleepers", [&] { repeat([] { std::thread(sleep_for, 3600).detach(); }); }},
        {"through-jit", [&] { round_ = make_code_that_calls(round_); }},
        {"sleep", [&] { sleep_for(number()); }},
        {"await", [&] { await(path()); }},
        {"say", [&] { say(word()); }},
        {"delete", [&] { std::filesystem::remove(path()); }},
        {"copy", [&] { copy(); }},
        {"clock", [&] { clock(); }},
        {"pid", [] { say("pid " + std::to_string(process_id()) + " ."); }},
        {"exit", [&] { std::exit(count()); }},
        {"abort", [] { std::abort(); }},
        {"child", [&] { run_host("", words_up_to_end()); }},
        {"start", [&] { start(); }}};
    while (next_ < words_.size()) verbs.at(word())();
  }

 private:
  const std::string& word() { return words_.at(next_++); }
  double number() { return std::stod(word()); }
  int count() { return std::stoi(word()); }
  std::filesystem::path path() {
    const std::string& text = word();
    return std::u8string(text.begin(), text.end());
  }

  void repeat(const std::function<void()>& step) {
    for (int left = count(); left > 0; --left) step();
  }

  void threads() {
    const int width = count();
    on_threads(width, [round = round_, seconds = number()] { run_for(round, seconds); });
  }

  void parallel() {
    const int width = count();
    on_threads(width, [this, rounds = count()] {
      void* padding = std::memset(__builtin_alloca(padding_), 0, padding_);
      run_rounds(round_, rounds);
      __asm__ volatile("" ::"r"(padding) : "memory");
    });
  }

  void spawn() {
    const int times = count();
    const int rounds = count();
    for (int left = times; left > 0; --left) {
      run_rounds(round_, rounds);
      std::thread([] {}).join();
    }
  }

  void swap() {
    const int times = count();
    const std::string first = word();
    const std::string second = word();
    for (int left = times; left > 0; --left) {
      use_first_library(first);
      use_second_library(second);
    }
  }

  void burst() const {
    run_rounds(round_, 6);
    sleep_for(0.008);
  }

  static void await(const std::filesystem::path& file) {
    while (!std::filesystem::exists(file)) sleep_for(0.01);
  }

  void copy() {
    const std::filesystem::path from = path();
    std::ofstream(path(), std::ios::binary) << std::ifstream(from, std::ios::binary).rdbuf();
  }

  void clock() {
    const double now = process_seconds();
    say("clock " + std::to_string(now - last_clock_));
    last_clock_ = now;
  }

  std::vector<std::string> words_up_to_end() {
    std::vector<std::string> own;
    for (int open = 1; word() != "end" || --open > 0; own.push_back(words_[next_ - 1]))
      open += words_[next_ - 1] == "start" ? 1 : 0;
    return own;
  }

  void start() {
    const std::string program = word();
    run_host(program, words_up_to_end());
  }

  std::vector<std::string> words_;
  std::size_t next_ = 0;
  void* library_ = nullptr;
  Round round_ = nullptr;
  std::size_t padding_ = 0;
  double last_clock_ = 0;
};

}  // namespace host

int main(int argc, char** argv) {
  try {
    host::Script(host::arguments(argc, argv)).run();
    if (const char* log = std::getenv("HOST_CPU_LOG"))
      std::ofstream(log, std::ios::app) << host::process_seconds() << '\n';
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "host: %s\n", failure.what());
    return 99;
  }
}
