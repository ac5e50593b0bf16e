#pragma once

// What stub_routines.c, which runs in the target, shares with the C++ that sets it up and reads its results. Both
// languages include this. Addresses are the target's. Every structure is laid out alike in 32-bit code.
// NOLINTBEGIN(modernize-avoid-c-arrays,modernize-deprecated-headers,performance-enum-size)

#include <stdint.h>

#ifdef __cplusplus
namespace prof::stubs {
#endif

// In the order of their entries in the routines' code. A stub pushes two arguments for each.
enum Routine {
  CountCall,     // at an entry: the function's number; nothing
  BeginCall,     // the same when calls are timed: its number; its entry
  EndCall,       // at a return: nothing; the entry of the function that this is in
  TailJump,      // the entry of the function that it leads to, or 0; likewise
  IndirectJump,  // where it leads, in the process; likewise
  // These wait for prof.
  LoadedCode,      // in the Linux loader: nothing
  LoadedDll,       // from Windows' loader: the notification's data; its reason
  BeginProgram,    // before an execve: nothing
  CreatesProcess,  // on Windows, before a process is made: nothing. It only makes the next one wait
  ResumesThread,   // the thread's handle; nothing
};

enum {
  SettingsRoom = 192,  // the routines' code starts with a Settings, and their entries follow
  RoutineEntryRoom = 32,
  RedZone = 128,  // the bytes below rsp that System V lets a function use. A stub steps over them first

  FunctionBits = 17,
  // A cell's key is a subject, shifted left, and a function's number. Subjects from here on are return addresses.
  // Those below are one more than a bucket's number, or InnerProbesSubject.
  LowestReturnAddress = 4096,
  InnerProbesSubject = LowestReturnAddress - 1,
  BucketsPerDoubling = 32,

  ThreadSets = 64,
  ThreadsPerSet = 4,
  MostOpenCalls = 512,
  SlowCallRoom = 1 << 15,
  RequestRoom = 256,
  CreatorRoom = 256,
};

// Constants of one copy of the routines. The target cannot write to them.
struct Settings {
  // By these a later prof recognises the code, and takes its hooks out.
  uint64_t magic;
  uint64_t token;  // of this one copy
  uint32_t owner_pid;
  uint32_t size;  // with the stubs, and the Undo records that end them
  uint32_t undo_count;
  uint32_t owner_birth;  // the low half of it, which tells the owner from a later user of its ID; 0 if unknown

  uint64_t load_bias;  // what is added to the module's own addresses
  uint32_t is_windows;
  uint32_t thread_id_offset;  // in the thread's own block

  uint64_t totals;      // Totals
  uint64_t functions;   // FunctionTotals, by number
  uint64_t cells;       // Cell
  uint64_t used_cells;  // uint32_t: one more than the index of each cell that has a key
  uint64_t cell_mask;
  uint64_t shard_mask;
  uint64_t timing;            // Timing
  uint64_t ns_per_tick;       // with 32 bits of fraction
  uint64_t probe_cost_ticks;  // what one probe adds to the calls that it is inside

  uint64_t mailbox;  // Mailbox
  uint64_t ticks_per_ms;
  uint64_t delay_function;  // NtDelayExecution

  uint64_t thread_id_where_zero;
};

struct Undo {
  uint64_t address;
  uint8_t size;
  uint8_t is_island;
  char original[14];
};

struct Totals {
  uint32_t used_cell_count;
};

struct FunctionTotals {
  uint64_t calls_without_cell;
  uint64_t dropped_timings;
  uint64_t slow_threshold_ns;  // prof raises it as it collects slower calls
};

// An entry of a hash table that only grows. One key can have several cells, which then add up.
struct Cell {
  uint64_t key;
  uint64_t count;
  uint64_t total_ns;
  uint64_t longest_ns;
};

struct OpenCall {
  uint64_t stack_pointer;
  uint64_t return_address;
  uint64_t start_ticks;
  uint32_t function;
  uint32_t probes_before;  // ThreadCalls::probes at its start
  uint32_t running_in;     // the entry of the function that it is now in, which a tail jump changes
  uint32_t has_just_jumped;
};

struct ThreadCalls {
  uint64_t busy_at;  // the stack pointer of the routine that is changing this, which a signal handler may interrupt
  uint64_t last_use_ticks;
  uint32_t probes;  // that the thread has passed
  uint32_t depth;
  struct OpenCall calls[MostOpenCalls];
};

// A thread owns a ThreadCalls while it has an open call.
struct ThreadSet {
  uint32_t owners[ThreadsPerSet];
  char rest_of_cache_line[48];
};

struct SlowCall {
  uint64_t sequence;  // one more than its place among all of them; written last
  uint64_t start_ticks;
  uint64_t end_ticks;
  uint64_t duration_ns;
  uint32_t function;
  uint32_t thread;
};

struct Timing {
  struct ThreadSet sets[ThreadSets];
  uint64_t slow_calls_written;
  uint64_t slow_calls_read;
  struct SlowCall slow_calls[SlowCallRoom];
  struct ThreadCalls threads[ThreadSets][ThreadsPerSet];
};

struct Request {
  uint32_t thread;   // 0 while it is free. The thread waits until it no longer finds its ID here
  uint32_t routine;  // written last, and cleared when prof takes the request; CountCall means none
  uint64_t process;
  uint64_t argument;
};

// Through this, all held processes ask prof to look at them.
struct Mailbox {
  uint32_t doorbell;
  uint32_t heartbeat;    // prof keeps raising it, and a thread waits only while it does
  uint32_t given_up_at;  // a heartbeat that stood still, so that nobody waits for it again
  uint32_t missed;       // requests that got no answer
  uint32_t creators[CreatorRoom];
  struct Request requests[RequestRoom];
};

#ifdef __cplusplus
}  // namespace prof::stubs
#endif
// NOLINTEND(modernize-avoid-c-arrays,modernize-deprecated-headers,performance-enum-size)
