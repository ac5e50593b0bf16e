// The program of the manual's guide to page faults. It smooths each frame of a made-up 4K video.
//
// Usage: denoise [FRAMES]

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using Frame = std::vector<std::uint16_t>;
constexpr std::size_t frame_size = std::size_t{3840} * 2160 * 3;

// In a larger program these would be in files of their own, where the compiler could not inline them.
#define NOT_INLINED __attribute__((noinline))

NOT_INLINED void decode(Frame& frame, int number) {
  for (std::size_t at = 0; at < frame.size(); ++at) frame[at] = static_cast<std::uint16_t>(at * 31 + number);
}

NOT_INLINED unsigned smooth(const Frame& frame) {
  Frame smoothed(frame.size());
  for (std::size_t at = 3; at < frame.size(); ++at) smoothed[at] = (frame[at - 3] + frame[at]) / 2;
  return smoothed[frame.size() / 2];
}

int main(int argc, char** argv) {
  const long frames = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 10;
  Frame frame(frame_size);
  unsigned checksum = 0;
  for (int number = 0; number < frames; ++number) {
    decode(frame, number);
    checksum += smooth(frame);
  }
  std::printf("checksum %u\n", checksum);
  return 0;
}
