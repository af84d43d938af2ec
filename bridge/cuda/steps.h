#pragma once

#include <cstdint>

/// A block of GPU threads works on a few events at a time. A warp's threads run one kernel, for several tasks and
/// events, and the warps share the tasks of a level between them.
///
/// Each warp reads its work from a stream of steps. For each place in the warp, a step has a header word and then the
/// task's arguments, in whole quads of words. The first quads of all places come first, then the second, and so on.
namespace madbridge {

constexpr int warpLanes = 32, warpsPerBlock = 20, threadsPerBlock = warpLanes * warpsPerBlock;

/// A row of working memory has a double for each bank of shared memory: the block's events side by side, for as many
/// columns as fit. A value's slots are in successive rows.
constexpr int rowLength = 16;

/// What one instruction loads.
constexpr int wordsPerQuad = 4;
/// So many of a task's quads are loaded while the step before it runs.
constexpr int earlyQuads = 3;

/// The header word has three fields.
/// The lowest byte is the number of quads for each task, or 0 at the end of the stream.
constexpr unsigned stepFieldMask = 0xFF;
/// The next byte is the number of levels that end before the step.
constexpr unsigned stepBarriersShift = 8;
/// The rest is 1 more than the kernel's index, or 0 for a place with no task.
constexpr unsigned stepKernelShift = 16;

}  // namespace madbridge
