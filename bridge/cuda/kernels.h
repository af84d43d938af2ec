#pragma once

#include "bridge/cuda/steps.h"
#include "bridge/page.h"

namespace madbridge {

/// A BlockPlan, in memory that the device can read.
struct CudaPlan {
  const std::uint32_t* streams;
  const std::uint32_t* streamStarts;
  InputPlace inputs[6];
  const int* outputs;
  int flowCount, shareCount;
  Uniforms uniforms;
  /// A power of two, up to warpLanes.
  int eventsPerBlock;
  int eventPitch, spilledSlots;
  char* spills;
};

// Each gives the function to launch with the arguments (CudaPlan, EnginePage). Only a build that asks for float has
// both.
namespace cuda {
const void* kernel();
}
namespace cuda_float {
__attribute__((weak)) const void* kernel();
}

}  // namespace madbridge
