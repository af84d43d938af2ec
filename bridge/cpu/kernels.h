#pragma once

#include "bridge/page.h"

namespace madbridge {

/// A plan as plain arrays. Code that is compiled for a wide instruction set must use no library templates, because the
/// linker could hand its copies of them to code that runs on any processor.
struct CpuPlan {
  struct Batch {
    int kernel, taskCount;
  };
  const Batch* batches;
  int batchCount;
  /// In bytes.
  const std::uint32_t* arguments;
  const InputPlace* inputs;
  const int* outputs;
  int flowCount, shareCount;
  const double* uniforms;
};

/// Evaluates events [first, last) of the page. The workspace is aligned to 64 bytes.
using CpuEvaluate = void(const CpuPlan& plan, const EnginePage& page, int first, int last, void* workspace);

namespace avx512 {
CpuEvaluate evaluate;
}
namespace avx2 {
CpuEvaluate evaluate;
}
namespace sse4 {
CpuEvaluate evaluate;
}
namespace scalar {
CpuEvaluate evaluate;
}

}  // namespace madbridge
