#pragma once

#include <cstdint>

namespace madbridge {

/// A block works on a few events at a time. A warp's threads run the same kernel, for several tasks and events, and the
/// warps share the tasks of a level between them.
///
/// Each warp reads its work from a stream of steps: a header, then for each argument an entry for each task.
struct StepHeader {
  static constexpr std::uint32_t barrier = 0xFFFF, end = 0xFFFE;
  /// The low half has the kernel or one of the above, and the high half the number of tasks.
  static constexpr std::uint32_t make(std::uint32_t kernel, std::uint32_t tasks) { return kernel | tasks << 16U; }
};

/// With working memory in the GPU's main memory, this many events are interleaved, so that accesses fill whole sectors.
#ifndef MB_GS
#define MB_GS 8
#endif
constexpr int interleavedEvents = MB_GS;
#ifndef MB_TPB
#define MB_TPB 512
#endif
constexpr int mostThreadsPerBlock = MB_TPB;

}  // namespace madbridge
