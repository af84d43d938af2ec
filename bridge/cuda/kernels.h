#pragma once

#include "bridge/cuda/steps.h"
#include "bridge/page.h"

namespace madbridge {

/// All pointers are to memory that the device can read.
struct CudaPlan {
  const std::uint32_t* streams;
  const std::uint32_t* streamStarts;
  InputPlace inputs[6];
  const int* outputs;
  int flowCount, shareCount;
  const double* uniforms;
  /// A power of two, up to rowLength.
  int eventsPerBlock;
  int slots;
  /// Null if the working memory is the block's shared memory.
  double* workspace;
};

/// The function to launch with the arguments (CudaPlan, EnginePage).
const void* cudaKernel(bool sharedWorkspace);

}  // namespace madbridge
