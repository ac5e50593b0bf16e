// A LADSPA plugin for docs/slow-calls.md: a low-pass filter whose cutoff sweeps slowly. It has a flaw that is common in
// audio code, as it designs each new filter in the audio callback. So one block in 500 is very slow.
//
// It is one file that needs no header but the standard library's: g++ -O2 -g -shared -fPIC -o lowpass.so lowpass.cpp

#include <array>
#include <cmath>
#include <cstddef>

namespace lowpass {

constexpr std::size_t taps = 256;
constexpr unsigned blocks_for_each_step = 500;
constexpr double pi = 3.141592653589793;

struct Filter {
  std::array<float*, 2> ports{};  // the input and the output
  std::array<float, taps> kernel{};
  std::array<float, 2 * taps> history{};  // twice over, so that any window of it is in one piece
  std::size_t position = 0;
  unsigned blocks = 0;
};

// By sampling the wanted response. The cutoff is in radians a sample.
[[gnu::noinline]] void design_kernel(Filter& filter, double cutoff) {
  constexpr int points = 1024;
  for (std::size_t tap = 0; tap < taps; ++tap) {
    const double offset = static_cast<double>(tap) - (taps - 1) / 2.0;
    double sum = 0;
    for (int point = 0; point < points; ++point) sum += std::cos(offset * cutoff * (point + 0.5) / points);
    const double window = 0.5 + 0.5 * std::cos(2 * pi * offset / taps);
    filter.kernel[tap] = static_cast<float>(window * sum * cutoff / (pi * points));
  }
}

[[gnu::noinline]] float convolve(Filter& filter, float input) {
  filter.position = (filter.position + 1) % taps;
  filter.history[filter.position] = filter.history[filter.position + taps] = input;
  float sum = 0;
  for (std::size_t tap = 0; tap < taps; ++tap) sum += filter.kernel[tap] * filter.history[filter.position + 1 + tap];
  return sum;
}

void run(Filter* filter, unsigned long frames) {
  const unsigned block = filter->blocks++;
  const unsigned step = block / blocks_for_each_step;
  if (block % blocks_for_each_step == 0) design_kernel(*filter, 0.5 + 0.4 * std::sin(0.1 * step));
  for (unsigned long frame = 0; frame < frames; ++frame)
    filter->ports[1][frame] = convolve(*filter, filter->ports[0][frame]);
}

// What follows is the layout that a LADSPA host expects.
enum PortFlag : int { Input = 1, Output = 2, Audio = 8 };

struct PortRange {
  int hints;
  float lowest;
  float highest;
};

struct Descriptor {
  unsigned long id;
  const char* label;
  int properties;
  const char* name;
  const char* maker;
  const char* copyright;
  unsigned long port_count;
  const int* port_flags;
  const char* const* port_names;
  const PortRange* port_ranges;
  void* own_data;
  Filter* (*instantiate)(const Descriptor*, unsigned long rate);
  void (*connect_port)(Filter*, unsigned long port, float* samples);
  void (*activate)(Filter*);
  void (*run)(Filter*, unsigned long frames);
  void (*run_adding)(Filter*, unsigned long frames);
  void (*set_run_adding_gain)(Filter*, float gain);
  void (*deactivate)(Filter*);
  void (*cleanup)(Filter*);
};

Filter* instantiate(const Descriptor* /*descriptor*/, unsigned long /*rate*/) { return new Filter; }
void connect_port(Filter* filter, unsigned long port, float* samples) { filter->ports[port] = samples; }
void cleanup(Filter* filter) { delete filter; }

}  // namespace lowpass

extern "C" const lowpass::Descriptor* ladspa_descriptor(unsigned long index) {
  using namespace lowpass;
  static const std::array<int, 2> flags{Input | Audio, Output | Audio};
  static const std::array<const char*, 2> names{"Input", "Output"};
  static const std::array<PortRange, 2> ranges{};
  static const Descriptor descriptor = [] {
    Descriptor made{};
    made.id = 1;
    made.label = "lowpass";
    made.name = "Sweeping low-pass filter";
    made.maker = "prof";
    made.copyright = "None";
    made.port_count = flags.size();
    made.port_flags = flags.data();
    made.port_names = names.data();
    made.port_ranges = ranges.data();
    made.instantiate = instantiate;
    made.connect_port = connect_port;
    made.run = run;
    made.cleanup = cleanup;
    return made;
  }();
  return index == 0 ? &descriptor : nullptr;
}
