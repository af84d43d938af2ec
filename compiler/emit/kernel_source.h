#pragma once

#include "compiler/optimise/kernel.h"

namespace madbridge {

/// The text of generated_kernels.h, which bridge/cpu/kernels.cpp and bridge/cuda/kernels.cu each compile with their own
/// types.
std::string kernelSource(const std::vector<Kernel>& kernels, const std::vector<std::string>& processNames);

}  // namespace madbridge
