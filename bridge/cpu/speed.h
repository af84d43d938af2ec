#pragma once

#include "bridge/settings.h"

/// What one core does with each of cpuBackends(), in double precision. Each measurement takes about 0.1 s.
namespace madbridge {

/// Multiply-adds in registers.
double peakFlopsPerSecond(Backend backend);
/// Dot products of currents that a table finds in the second-level cache, which is what kernels mostly do.
double kernelFlopsPerSecond(Backend backend);

}  // namespace madbridge
