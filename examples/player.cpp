// The host of `./dev demo` and of the manual's examples. It loads the reverb plugin from its own folder, and has it
// process noise as fast as it can.
//
// Usage: player [BLOCKS]

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>

using ProcessBlock = void(float* block, std::size_t count);

ProcessBlock* load_plugin() {
#ifdef _WIN32
  const HMODULE plugin = LoadLibraryW(L"reverb.dll");
  void* entry = plugin ? reinterpret_cast<void*>(GetProcAddress(plugin, "process_block")) : nullptr;
#else
  void* plugin = dlopen("$ORIGIN/libreverb.so", RTLD_NOW);
  void* entry = plugin ? dlsym(plugin, "process_block") : nullptr;
#endif
  return reinterpret_cast<ProcessBlock*>(entry);
}

__attribute__((noinline)) void play(ProcessBlock* process_block, long blocks) {
  std::minstd_rand random(std::random_device{}());
  std::uniform_real_distribution<float> noise(-0.5F, 0.5F);
  std::array<float, 512> block{};
  for (long played = 0; played < blocks; ++played) {
    for (float& sample : block) sample = noise(random);
    process_block(block.data(), block.size());
  }
}

int main(int argc, char** argv) {
  ProcessBlock* process_block = load_plugin();
  if (!process_block) {
    std::fputs("player: the reverb plugin must be in the same folder\n", stderr);
    return 1;
  }
  play(process_block, argc > 1 ? std::strtol(argv[1], nullptr, 10) : 50'000);
  return 0;
}
