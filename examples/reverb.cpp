// The plugin of `./dev demo` and of the manual's examples: a Schroeder reverberator with a soft limiter.

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C"
#endif

// In a larger plugin these would be in files of their own, where the compiler could not inline them.
#define NOT_INLINED __attribute__((noinline))

namespace reverb {

class DelayLine {
 public:
  explicit DelayLine(std::size_t length) : samples_(length) {}

  float oldest() const { return samples_[position_]; }
  void push(float sample) {
    samples_[position_] = sample;
    if (++position_ == samples_.size()) position_ = 0;
  }

 private:
  std::vector<float> samples_;
  std::size_t position_ = 0;
};

NOT_INLINED void comb_filter(DelayLine& delay, const float* dry, float* wet, std::size_t count) {
  float damped = 0;
  for (std::size_t at = 0; at < count; ++at) {
    const float echo = delay.oldest();
    damped = 0.8F * echo + 0.2F * damped;
    delay.push(dry[at] + 0.84F * damped);
    wet[at] += 0.1F * echo;
  }
}

NOT_INLINED void all_pass(DelayLine& delay, float* wet, std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) {
    const float echo = delay.oldest();
    delay.push(wet[at] + 0.5F * echo);
    wet[at] = echo - wet[at];
  }
}

NOT_INLINED void soft_limit(const float* wet, float* block, std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) block[at] = tanhf(block[at] + wet[at]);
}

}  // namespace reverb

EXPORTED void process_block(float* block, std::size_t count) {
  using reverb::DelayLine;
  static std::array combs{DelayLine(1009), DelayLine(1103), DelayLine(1201), DelayLine(1301),
                          DelayLine(1409), DelayLine(1511), DelayLine(1601), DelayLine(1709)};
  static std::array diffusers{DelayLine(227), DelayLine(347), DelayLine(443), DelayLine(557)};
  std::vector<float> wet(count);
  for (DelayLine& delay : combs) reverb::comb_filter(delay, block, wet.data(), count);
  for (DelayLine& delay : diffusers) reverb::all_pass(delay, wet.data(), count);
  reverb::soft_limit(wet.data(), block, count);
}
