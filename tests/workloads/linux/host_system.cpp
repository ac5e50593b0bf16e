#include "tests/workloads/host_system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <ctime>
#include <stdexcept>

namespace host {
namespace {

double seconds_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace

void* load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  if (!library) throw std::runtime_error(dlerror());
  return library;
}

void unload(void* library) { dlclose(library); }
Round find(void* library, const std::string& name) { return reinterpret_cast<Round>(dlsym(library, name.c_str())); }
double thread_seconds() { return seconds_of(CLOCK_THREAD_CPUTIME_ID); }
double process_seconds() { return seconds_of(CLOCK_PROCESS_CPUTIME_ID); }
unsigned process_id() { return getpid(); }
void name_thread(const std::string& name) { pthread_setname_np(pthread_self(), name.c_str()); }

Round make_code_that_calls(Round round) {
  // push rbp; mov rbp, rsp; mov rax, round; call rax; pop rbp; ret
  const std::string code = "\x55\x48\x89\xe5\x48\xb8" +
                           std::string(reinterpret_cast<const char*>(&round), sizeof round) + "\xff\xd0\x5d\xc3";
  void* memory = mmap(nullptr, code.size(), PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return reinterpret_cast<Round>(std::memcpy(memory, code.data(), code.size()));
}

void run_host(const std::string& path, const std::vector<std::string>& arguments) {
  std::vector<const char*> argv{"host"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  std::string program(4096, '\0');
  if (readlink("/proc/self/exe", program.data(), program.size() - 1) < 0) throw std::runtime_error("no /proc");
  if (!path.empty()) program = path;
  const pid_t child = fork();
  if (child == 0) _exit(execv(program.c_str(), const_cast<char**>(argv.data())));
  waitpid(child, nullptr, 0);
}

std::vector<std::string> arguments(int argc, char** argv) { return {argv + 1, argv + argc}; }

}  // namespace host
