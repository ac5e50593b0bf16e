// The code that stubs call in the target. It is built with no library and no data, so it runs wherever it is copied to,
// and it needs nothing of prof. It leaves every register and flag as it was. It is built twice: as 64-bit code, and as
// 32-bit code that passes arguments in registers.
//
// The memory that it works in is shared with prof and with forked children. It trusts none of it: every index that is
// read from there is masked or checked.

#include "core/calls/patching/stub_layout.h"

// Such a function saves each register that it changes, other than those of its own arguments.
#define ROUTINE __attribute__((used, no_caller_saved_registers)) static void
#define INLINE __attribute__((always_inline)) static inline

// Each entry saves the flags, through ax as popf is slow, and calls its routine with a Probe. `add al, 127` overflows
// just if al is 1. It returns past the arguments and the red zone.
__asm__(
    ".macro entry routine\n"
    "  .balign 32\n"
#ifdef __i386__
    "  push %eax; lahf; seto %al; push %eax; mov %esp, %eax\n"
    "  call \\routine\n"
    "  pop %eax; add $127, %al; sahf; pop %eax\n"
    "  ret $136\n"
#else
    "  push %rax; lahf; seto %al; push %rdi; mov %rsp, %rdi\n"
    "  call \\routine\n"
    "  pop %rdi; add $127, %al; sahf; pop %rax\n"
    "  ret $144\n"
#endif
    ".endm\n"
    ".text\n"
    "settings: .zero 192\n"
    "entry count_call; entry begin_call; entry end_call; entry tail_jump; entry indirect_jump\n"
    "entry loaded_code; entry loaded_dll; entry begin_program; entry creates_process; entry resumes_thread\n");
_Static_assert(sizeof(struct Settings) <= SettingsRoom && SettingsRoom == 192 && RoutineEntryRoom == 32 &&
                   RedZone == 128,
               "the assembly above has these numbers");

extern const struct Settings settings __attribute__((visibility("hidden")));

// The stack as a routine finds it.
struct Probe {
  uintptr_t saved[3];
  uintptr_t second;
  uintptr_t first;
  char red_zone[RedZone];
  uintptr_t return_address;  // if the probe is at an entry or an exit; it is where rsp pointed
};

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define ADD(place, value) __atomic_add_fetch(&(place), value, __ATOMIC_RELAXED)
#define REPLACE(place, old, new) __sync_bool_compare_and_swap(&(place), old, new)

#define AT(type, address) ((type*)(uintptr_t)(address))

#ifdef __i386__
#define WINDOWS_THREAD __seg_fs
#define LINUX_THREAD __seg_gs
#define WINDOWS_CALL __attribute__((stdcall, regparm(0)))
#else
#define WINDOWS_THREAD __seg_gs
#define LINUX_THREAD __seg_fs
#define WINDOWS_CALL __attribute__((ms_abi))
#endif

INLINE uint32_t thread_id(void) {
  if (settings.is_windows) return *AT(const volatile WINDOWS_THREAD uint32_t, settings.thread_id_offset);
  const uint32_t id = *AT(const volatile LINUX_THREAD uint32_t, settings.thread_id_offset);
  return id != 0 ? id : (uint32_t)settings.thread_id_where_zero;
}

// Threads that are made one after another get neighbouring numbers. Windows' IDs are multiples of four.
INLINE uint32_t spread(uint32_t thread) { return settings.is_windows ? thread >> 2 : thread; }

INLINE struct FunctionTotals* totals_of(uint32_t function) {
  return AT(struct FunctionTotals, settings.functions) + function;
}

// Counting

enum { CellTries = 16 };

INLINE uint64_t first_index(uint64_t key, uint64_t shard) {
  const uint64_t odd_multiplier = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio
  return (key + (shard << 40)) * odd_multiplier >> 40;
}

__attribute__((noinline, no_caller_saved_registers)) static void add_cell(uint64_t key, uint64_t shard,
                                                                          struct Cell** found) {
  // If the table is too full for a cell of this shard's own, another's will do.
  for (uint64_t other = 0; other <= settings.shard_mask; ++other) {
    const uint64_t first = first_index(key, (shard + other) & settings.shard_mask);
    for (uint64_t index = first; index < first + CellTries; ++index) {
      struct Cell* cell = AT(struct Cell, settings.cells) + (index & settings.cell_mask);
      if (LOAD(cell->key) == 0 && REPLACE(cell->key, 0, key)) {
        const uint32_t place = ADD(AT(struct Totals, settings.totals)->used_cell_count, 1) - 1;
        STORE(AT(uint32_t, settings.used_cells)[place & settings.cell_mask], (index & settings.cell_mask) + 1);
      }
      if (LOAD(cell->key) == key) {
        *found = cell;
        return;
      }
    }
  }
  *found = 0;
}

// Threads look for a key in different places, so that they do not contend for one cache line. Null if there is no room.
INLINE struct Cell* cell_of(uint64_t subject, uint32_t function, uint32_t thread) {
  const uint64_t key = subject << FunctionBits | function;
  const uint64_t shard = spread(thread) & settings.shard_mask;
  struct Cell* cell = AT(struct Cell, settings.cells) + (first_index(key, shard) & settings.cell_mask);
  if (__builtin_expect(cell->key == key, 1)) return cell;
  struct Cell* found;
  add_cell(key, shard, &found);
  return found;
}

INLINE void count(const struct Probe* probe, uint32_t thread) {
  const uint32_t function = (uint32_t)probe->first;
  const int has_caller =
      probe->return_address >= LowestReturnAddress && (uint64_t)probe->return_address >> (64 - FunctionBits) == 0;
  struct Cell* cell = has_caller ? cell_of(probe->return_address, function, thread) : 0;
  ADD(*(cell ? &cell->count : &totals_of(function)->calls_without_cell), 1);
}

ROUTINE count_call(const struct Probe* probe) { count(probe, thread_id()); }

// Timing. Each thread has a stack of its open calls. The stack pointer is the same at a call's entry and at its exit,
// so it pairs the two, and shows which calls an exception or longjmp has left.

struct Thread {
  uint32_t* owner;
  struct ThreadCalls* calls;  // null if it has none
};

INLINE struct Timing* timing(void) { return AT(struct Timing, settings.timing); }

INLINE struct Thread find_thread(uint32_t thread) {
  const uint32_t set = spread(thread) % ThreadSets;
  for (uint32_t way = 0; way < ThreadsPerSet; ++way) {
    uint32_t* owner = &timing()->sets[set].owners[way];
    if (*owner == thread) return (struct Thread){owner, &timing()->threads[set][way]};
  }
  return (struct Thread){0, 0};
}

// A thread that ends inside a call never gives its place back. So if none is free, one that has been idle for a second
// is taken. If its owner is only waiting, the ends of its open calls are then not seen.
INLINE struct Thread claim_thread(uint32_t thread) {
  const uint32_t set = spread(thread) % ThreadSets;
  for (uint32_t turn = 0; turn < 2 * ThreadsPerSet; ++turn) {
    uint32_t* owner = &timing()->sets[set].owners[turn % ThreadsPerSet];
    struct ThreadCalls* calls = &timing()->threads[set][turn % ThreadsPerSet];
    const uint32_t earlier = LOAD(*owner);
    if (earlier != 0 && (turn < ThreadsPerSet || (int64_t)(__builtin_ia32_rdtsc() - calls->last_use_ticks) <
                                                     (int64_t)(1000 * settings.ticks_per_ms)))
      continue;
    if (!REPLACE(*owner, earlier, thread)) continue;
    calls->depth = 0;
    calls->busy_at = 0;
    return (struct Thread){owner, calls};
  }
  return (struct Thread){0, 0};
}

// False in a signal handler that has interrupted a routine on this thread.
INLINE int begin_change(struct ThreadCalls* calls, uint64_t stack_pointer) {
  if (!calls || calls->busy_at > stack_pointer) return 0;
  calls->busy_at = stack_pointer;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  ++calls->probes;
  return 1;
}

INLINE void end_change(struct Thread thread, uint32_t depth) {
  thread.calls->depth = depth;
  STORE(*(uintptr_t*)&thread.calls->busy_at, 0);  // in 32-bit code, a whole 64-bit store takes a locked loop
  if (depth == 0) STORE(*thread.owner, 0);
}

// The number of open calls whose stack pointers are at least this.
INLINE uint32_t depth_at(const struct ThreadCalls* calls, uint64_t stack_pointer) {
  uint32_t depth = LOAD(calls->depth);
  if (depth > MostOpenCalls) return 0;
  while (depth > 0 && calls->calls[depth - 1].stack_pointer < stack_pointer) --depth;
  return depth;
}

// Whether the innermost of that many is the call that the probe is in. Calls that led to it by tail jumps are under it,
// with the same stack pointer.
INLINE int is_in_call(const struct ThreadCalls* calls, uint32_t depth, const struct Probe* probe) {
  const struct OpenCall* call = calls->calls + depth - 1;
  return depth > 0 && call->stack_pointer == (uintptr_t)&probe->return_address &&
         call->return_address == probe->return_address && call->running_in == (uint32_t)probe->second;
}

ROUTINE begin_call(const struct Probe* probe) {
  const uint32_t id = thread_id();
  const uint32_t function = (uint32_t)probe->first;
  const uint64_t stack_pointer = (uintptr_t)&probe->return_address;
  count(probe, id);

  struct Thread thread = find_thread(id);
  if (!thread.calls) thread = claim_thread(id);
  struct ThreadCalls* calls = thread.calls;
  if (!begin_change(calls, stack_pointer)) {
    ADD(totals_of(function)->dropped_timings, 1);
    return;
  }
  uint32_t depth = depth_at(calls, stack_pointer);
  if (is_in_call(calls, depth, probe) && calls->calls[depth - 1].has_just_jumped) {
    calls->calls[depth - 1].has_just_jumped = 0;
  } else {
    depth = depth_at(calls, stack_pointer + 1);
  }
  if (depth == MostOpenCalls) {
    ADD(totals_of(function)->dropped_timings, 1);
    end_change(thread, depth);
    return;
  }
  struct OpenCall* call = calls->calls + depth;
  call->stack_pointer = stack_pointer;
  call->return_address = probe->return_address;
  call->function = function;
  call->probes_before = calls->probes;
  call->running_in = (uint32_t)probe->second;
  call->has_just_jumped = 0;
  calls->last_use_ticks = call->start_ticks = __builtin_ia32_rdtsc();  // last, to keep this work out of the time
  end_change(thread, depth + 1);
}

// In halves, as 32-bit code has no wider product.
INLINE uint64_t to_ns(uint64_t ticks) {
  const uint64_t low = (uint32_t)ticks;
  return (ticks >> 32) * settings.ns_per_tick + low * (settings.ns_per_tick >> 32) +
         (low * (uint32_t)settings.ns_per_tick >> 32);
}

// A bucket is known by a time's six highest significant bits.
INLINE uint64_t bucket_of(uint64_t ns) {
  const uint64_t dropped_bits = 58 - (uint64_t)__builtin_clzll(ns | 32);
  return dropped_bits * BucketsPerDoubling + (ns >> dropped_bits);
}

// When prof lags, the ring's second half is kept for calls of a rare duration, so that common ones do not crowd them
// out. The histogram shows which are missing.
INLINE void report_slow_call(const struct SlowCall* call, uint64_t calls_like_it) {
  const uint64_t room = calls_like_it <= 16 ? SlowCallRoom : SlowCallRoom / 2;
  uint64_t place;
  do {
    const uint64_t read = LOAD(timing()->slow_calls_read);
    place = LOAD(timing()->slow_calls_written);
    if (place - read >= room) return;
  } while (!REPLACE(timing()->slow_calls_written, place, place + 1));
  struct SlowCall* record = &timing()->slow_calls[place % SlowCallRoom];
  record->start_ticks = call->start_ticks;
  record->end_ticks = call->end_ticks;
  record->duration_ns = call->duration_ns;
  record->function = call->function;
  record->thread = call->thread;
  STORE(record->sequence, place + 1);
}

INLINE void add_to_histogram(const struct OpenCall* call, uint64_t now, uint32_t probes, uint32_t thread) {
  const uint32_t function = call->function;
  if (function >= (uintptr_t)(settings.cells - settings.functions) / sizeof(struct FunctionTotals)) return;
  const uint64_t inner_ticks = (uint64_t)(probes - call->probes_before - 1) * settings.probe_cost_ticks;
  const int64_t ticks = (int64_t)(now - call->start_ticks - inner_ticks);
  const uint64_t ns = ticks < 0 ? 0 : to_ns((uint64_t)ticks);

  // The time is negative only if the CPUs' counters disagree.
  struct Cell* bucket = now < call->start_ticks ? 0 : cell_of(1 + bucket_of(ns), function, thread);
  struct Cell* inner = inner_ticks > 0 ? cell_of(InnerProbesSubject, function, thread) : 0;
  if (!bucket || (inner_ticks > 0 && !inner)) {
    ADD(totals_of(function)->dropped_timings, 1);
    return;
  }
  if (inner) ADD(inner->total_ns, to_ns(inner_ticks));
  const uint64_t calls_like_it = ADD(bucket->count, 1);
  ADD(bucket->total_ns, ns);
  // Two threads can race here, but both times are in this bucket, so the error is less than its width.
  if (ns > bucket->longest_ns) bucket->longest_ns = ns;
  if (ns >= totals_of(function)->slow_threshold_ns)
    report_slow_call(&(struct SlowCall){0, call->start_ticks, now, ns, function, thread}, calls_like_it);
}

ROUTINE end_call(const struct Probe* probe) {
  const uint64_t now = __builtin_ia32_rdtsc();  // first, likewise
  const uint32_t id = thread_id();
  const uint64_t stack_pointer = (uintptr_t)&probe->return_address;
  const struct Thread thread = find_thread(id);
  struct ThreadCalls* calls = thread.calls;
  if (!begin_change(calls, stack_pointer)) return;
  uint32_t depth = depth_at(calls, stack_pointer);
  if (is_in_call(calls, depth, probe)) {
    for (; depth > 0 && calls->calls[depth - 1].stack_pointer == stack_pointer; --depth)
      add_to_histogram(calls->calls + depth - 1, now, calls->probes, id);
  }
  end_change(thread, depth);
}

// The call goes on in another function, and only that one's return ends it.
INLINE void jump(const struct Probe* probe, uint32_t target) {
  const uint64_t stack_pointer = (uintptr_t)&probe->return_address;
  const struct Thread thread = find_thread(thread_id());
  struct ThreadCalls* calls = thread.calls;
  if (!begin_change(calls, stack_pointer)) return;
  uint32_t depth = depth_at(calls, stack_pointer);
  if (is_in_call(calls, depth, probe)) {
    calls->calls[depth - 1].running_in = target;
    calls->calls[depth - 1].has_just_jumped = 1;
    if (target == 0) depth = depth_at(calls, stack_pointer + 1);
  }
  end_change(thread, depth);
}

ROUTINE tail_jump(const struct Probe* probe) { jump(probe, (uint32_t)probe->first); }

ROUTINE indirect_jump(const struct Probe* probe) {
  const uint64_t target = probe->first - settings.load_bias;
  jump(probe, target >> 32 == 0 ? (uint32_t)target : 0);
}

// Waiting for prof

enum {
  PatienceMs = 500,          // with a prof that has stopped or died
  LongestWaitMs = 60000,     // with one that is at work, reading symbols
  LongestCountedNapMs = 50,  // after a longer one the whole machine may have been stopped
};

enum { FutexWait = 0, FutexWake = 1 };

#ifdef __i386__
enum { LinuxGetPid = 20, LinuxGetTid = 224, LinuxFutex = 240 };

INLINE long linux_call(long number, const void* first, long second, long third, const void* fourth) {
  __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third), "S"(fourth) : "memory");
  return number;
}
#else
enum { LinuxGetPid = 39, LinuxGetTid = 186, LinuxFutex = 202 };

INLINE long linux_call(long number, const void* first, long second, long third, const void* fourth) {
  register const void* r10 __asm__("r10") = fourth;
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10) : "rcx", "r11", "memory");
  return number;
}
#endif

INLINE struct Mailbox* mailbox(void) { return AT(struct Mailbox, settings.mailbox); }

// Windows has no wait on memory that works between processes.
INLINE void nap(const uint32_t* word, uint32_t unchanged) {
  if (settings.is_windows) {
    const int64_t one_ms = -10000;  // in 100 ns, and negative as it counts from now
    typedef WINDOWS_CALL int32_t Delay(int, const int64_t*);
    AT(Delay, settings.delay_function)(0, &one_ms);
  } else {
    volatile long timeout[2];
    timeout[0] = 0;
    timeout[1] = 20000000;
    linux_call(LinuxFutex, word, FutexWait, unchanged, (const void*)timeout);
  }
}

INLINE int is_answered(struct Request* request, uint32_t thread) {
  uint32_t heartbeat = LOAD(mailbox()->heartbeat);
  uint64_t silent_ticks = 0;
  for (uint64_t waited_ticks = 0; waited_ticks < LongestWaitMs * settings.ticks_per_ms;) {
    const uint64_t start = __builtin_ia32_rdtsc();
    if (LOAD(request->thread) != thread) return 1;
    nap(&request->thread, thread);
    uint64_t ticks = __builtin_ia32_rdtsc() - start;
    if (ticks > LongestCountedNapMs * settings.ticks_per_ms) ticks = LongestCountedNapMs * settings.ticks_per_ms;
    waited_ticks += ticks;
    silent_ticks += ticks;
    if (LOAD(mailbox()->heartbeat) != heartbeat) {
      heartbeat = LOAD(mailbox()->heartbeat);
      silent_ticks = 0;
    } else if (silent_ticks > PatienceMs * settings.ticks_per_ms || LOAD(mailbox()->given_up_at) == heartbeat) {
      STORE(mailbox()->given_up_at, heartbeat);
      break;
    }
  }
  return 0;
}

__attribute__((noinline, force_align_arg_pointer)) static void wait_for_prof(enum Routine routine, uint64_t argument) {
  // The Linux loader calls before it has set up the thread's own block, where its ID would be.
  const int is_listening = LOAD(mailbox()->given_up_at) != LOAD(mailbox()->heartbeat);
  const uint32_t thread = !is_listening ? 0 : settings.is_windows ? thread_id() : linux_call(LinuxGetTid, 0, 0, 0, 0);
  for (struct Request* request = mailbox()->requests; is_listening && request < mailbox()->requests + RequestRoom;
       ++request) {
    if (!REPLACE(request->thread, 0, thread)) continue;
    const uintptr_t process_id_in_teb = 8 * sizeof(void*);
    request->process = settings.is_windows ? *AT(const volatile WINDOWS_THREAD uint32_t, process_id_in_teb)
                                           : (uint64_t)linux_call(LinuxGetPid, 0, 0, 0, 0);
    request->argument = argument;
    STORE(request->routine, routine);
    ADD(mailbox()->doorbell, 1);
    if (!settings.is_windows) linux_call(LinuxFutex, &mailbox()->doorbell, FutexWake, INT32_MAX, 0);
    if (is_answered(request, thread)) return;
    STORE(request->routine, CountCall);
    REPLACE(request->thread, thread, 0);
    break;
  }
  ADD(mailbox()->missed, 1);
}

ROUTINE loaded_code(const struct Probe* probe) { wait_for_prof(LoadedCode, probe->first); }
ROUTINE begin_program(const struct Probe* probe) { wait_for_prof(BeginProgram, probe->first); }

ROUTINE loaded_dll(const struct Probe* probe) {
  const uint32_t reason_loaded = 1;  // LDR_DLL_NOTIFICATION_REASON_LOADED
  if ((uint32_t)probe->second == reason_loaded) wait_for_prof(LoadedDll, probe->first);
}

// A process is made with its thread suspended, and its creator then resumes that. Other resumes need not wait.
INLINE int replace_creator(uint32_t old, uint32_t new) {
  for (uint32_t* mark = mailbox()->creators; mark < mailbox()->creators + CreatorRoom; ++mark) {
    if (LOAD(*mark) == old && REPLACE(*mark, old, new)) return 1;
  }
  return 0;
}

// A thread whose last attempt failed still has its mark.
ROUTINE creates_process(__attribute__((unused)) const struct Probe* probe) {
  if (!replace_creator(thread_id(), thread_id()) && !replace_creator(0, thread_id())) ADD(mailbox()->missed, 1);
}

ROUTINE resumes_thread(const struct Probe* probe) {
  if (replace_creator(thread_id(), 0)) wait_for_prof(ResumesThread, probe->first);
}
