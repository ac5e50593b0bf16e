// Linux hosts that are right as they are, but easy to break or to miscount by patching them.

#include "tests/e2e/counted_plugin.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

constexpr const char* preamble = R"(
  #define _GNU_SOURCE
  #include <dlfcn.h>
  #include <fcntl.h>
  #include <pthread.h>
  #include <signal.h>
  #include <spawn.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  #include <sys/ioctl.h>
  #include <sys/stat.h>
  #include <sys/syscall.h>
  #include <sys/wait.h>
  #include <ucontext.h>
  #include <unistd.h>
  pthread_t thread;
  void load_and_call(void) {
    int (*work)(int) = dlsym(dlopen("./libwork.so", RTLD_NOW), "work");
    for (int count = 0; count < 100; ++count) work(count);
  }
)";

// It has room for a jump only over several instructions, and faults in the second if it is given 0.
constexpr const char* library = R"(
  int work(int number) { return number * number + 12345; }
  __asm__(".globl load; .type load, @function; load: xor %eax, %eax; add (%rdi), %eax; add $1000, %eax; ret;"
          ".size load, . - load");
)";

void compile(const Workbench& bench, const std::string& output, const std::string& source, const Arguments& options) {
  write_text(bench / (output + ".c"), source);
  output_of(Arguments{"gcc", "-O2", "-g", "-pthread", output + ".c", "-o", output} + options, bench.path());
}

void build_host(const Workbench& bench, const std::string& source, const Arguments& options = {}) {
  compile(bench, "libwork.so", library, {"-shared", "-fPIC"});
  compile(bench, "host", preamble + source, options);
}

// Returns the host's output, having checked that it is the same without prof.
std::string time_calls(const Workbench& bench, const std::string& module) {
  std::string alone = output_of({"./host"}, bench.path());
  CHECK(bench.output({"record", "--probes", "patch", "--time-calls", module, "--", "./host"}) == alone);
  return alone;
}

void check_work(const Workbench& bench, int calls, bool is_complete = true) {
  const Report report = bench.report({"--view", "calls"});
  CHECK(calls_to(report, "work") == calls);
  for (const Json& row : report.json.at("rows")) {
    if (row.at("function") == "work") CHECK(row.at("calls_complete") == is_complete);
  }
}

TEST_CASE("a program that a second thread begins is counted") {
  const Workbench bench;
  build_host(bench, R"(
    void* begin(void* unused) { execl("./host", "./host", "again", NULL); return unused; }
    int main(int count) {
      load_and_call();
      if (count > 1) return 0;
      pthread_create(&thread, NULL, begin, NULL);
      pause();
    })");
  time_calls(bench, "libwork");
  check_work(bench, 200);
}

TEST_CASE("a module that is loaded after the first thread has ended is counted") {
  const Workbench bench;
  build_host(bench, R"(
    void* outlive(void* first) { pthread_join((pthread_t)first, NULL); load_and_call(); exit(0); }
    int main(void) {
      pthread_create(&thread, NULL, outlive, (void*)pthread_self());
      pthread_exit(NULL);
    })");
  time_calls(bench, "libwork");
  check_work(bench, 100);
}

TEST_CASE("counts are marked if a short child was begun by a bare system call") {
  const Workbench bench;
  build_host(bench, R"(
    int main(int count) {
      load_and_call();
      char* words[] = {"./host", "child", NULL};
      if (count == 1 && fork() == 0) syscall(SYS_execve, words[0], words, environ);
      wait(NULL);
    })");
  time_calls(bench, "libwork");
  // Polling may find the child in time for some of its calls.
  const Report report = bench.report({"--view", "calls"});
  CHECK(calls_to(report, "work") >= 100);
  check_work(bench, static_cast<int>(calls_to(report, "work")), false);
}

TEST_CASE("a held load does not cut another thread's long write short") {
  const Workbench bench;
  build_host(bench, R"(
    int ends[2];
    char bytes[1 << 20];
    void* fill(void* unused) { printf("%zd", write(ends[1], bytes, sizeof bytes)); close(ends[1]); return unused; }
    int main(void) {
      if (pipe(ends) != 0) return 1;
      pthread_create(&thread, NULL, fill, NULL);
      for (int size = 0; size < fcntl(ends[0], F_GETPIPE_SZ);) ioctl(ends[0], FIONREAD, &size);
      load_and_call();
      while (read(ends[0], bytes, sizeof bytes) > 0) {}
      pthread_join(thread, NULL);
    })");
  CHECK(time_calls(bench, "libwork") == "1048576");
  check_work(bench, 100);
}

TEST_CASE("a held load does not wait for a thread that cannot be stopped") {
  const Workbench bench;
  build_host(bench, R"(
    volatile int is_in_child, may_go_on;
    void* start(void* unused) {
      if (vfork() == 0) {
        for (is_in_child = 1; !may_go_on;) sched_yield();
        _exit(0);
      }
      return unused;
    }
    int main(void) {
      for (pthread_create(&thread, NULL, start, NULL); !is_in_child;) sched_yield();
      load_and_call();
      may_go_on = 1;
      pthread_join(thread, NULL);
    })");
  time_calls(bench, "libwork");
  check_work(bench, 100);
}

TEST_CASE("a function is left alone if a signal handler will return into its first bytes") {
  const Workbench bench;
  build_host(bench, R"(
    int number = 7;
    void mend(int signal, siginfo_t* details, void* context) {
      printf("%d\n", getpid());
      fflush(stdout);
      while (access("end", F_OK) != 0) usleep(1000);
      ((ucontext_t*)context)->uc_mcontext.gregs[REG_RDI] = (greg_t)&number;
    }
    int main(void) {
      sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = mend, .sa_flags = SA_SIGINFO}, NULL);
      int (*load)(int*) = dlsym(dlopen("./libwork.so", RTLD_NOW), "load");
      return load(NULL) == 1007 ? 0 : 1;
    })");
  Program host({"./host"}, bench.path());
  host.wait_for_output("\n");
  const std::string pid = std::to_string(host.pid());
  bench.output({"record", "--count-calls", "libwork", "-d", "0.1", "-p", pid});
  bench.touch("end");
  CHECK(host.wait().status == 0);
  CHECK_THAT(bench.output({"report", "--view", "calls", "--all-functions"}),
             Contains("a thread stayed in its first bytes"));
}

TEST_CASE("a computed goto in a program that is not position-independent keeps its result") {
  const Workbench bench;
  const char* level = GENERATE("-O0", "-O1", "-O2", "-Os");
  CAPTURE(level);
  build_host(bench, R"(
    __attribute__((noinline)) int work(int x, int y) {
      void* volatile label = x & 1 ? &&first : &&second;
      if (y > 5) goto *label;
      y *= 7;
    first:
      y += x;
    second:
      return y + 1;
    }
    int main(void) {
      long sum = 0;
      for (int count = 0; count < 100; ++count) sum += work(count, count % 10);
      printf("%ld", sum);
    })",
             {level, "-fno-pie", "-no-pie"});
  CHECK(time_calls(bench, "host") == "5360");
}

TEST_CASE("a second entry that only a relocation or a symbol without a size leads to is not overwritten") {
  const Workbench bench;
  compile(bench, "libwork.so", std::string(library) + R"c(
    #define FUNCTION(name, second) ".p2align 4; .globl " name "; .type " name ", @function;" name ": xor %esi, %esi;" \
                                   second ": lea (%rdi, %rsi), %eax; add $1000, %eax; ret; .size " name ", . - " name ";"
    __asm__(FUNCTION("first", ".Lpointed") ".globl named;" FUNCTION("second", "named")
            ".pushsection .data; .p2align 3; .globl pointer; pointer: .quad .Lpointed; .popsection");)c",
          {"-shared", "-fPIC"});
  compile(bench, "host", preamble + std::string(R"(
    typedef int Add(int, int);
    int main(void) {
      load_and_call();
      void* library = dlopen("./libwork.so", RTLD_NOW);
      printf("%d %d", (*(Add**)dlsym(library, "pointer"))(1, 2), ((Add*)dlsym(library, "named"))(3, 4));
    })"),
          {});
  CHECK(time_calls(bench, "libwork") == "1003 1007");
}

TEST_CASE("the goroutines of a Go host end normally while its functions are counted") {
  need_tools({"go"});
  const Workbench bench;
  write_text(bench / "host.go", R"(package main
    import "C"
    func main() {
      done := make(chan int)
      for count := 0; count < 100; count++ {
        go func() { done <- 1 }()
        <-done
      }
    })");
  output_of({"env", "GOCACHE=" + bench / "cache", "HOME=" + bench.path(), "go", "build", "-o", "host", "host.go"},
            bench.path());
  time_calls(bench, "host");
  CHECK(calls_to(bench.report({"--view", "calls"}), "runtime.chansend1") >= 90);
}

}  // namespace
}  // namespace prof::test
