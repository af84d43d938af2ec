#pragma once

#include <limits>

#include "bridge/stopwatch.h"

namespace madbridge {

/// What a job reports at the end of its log.
struct Counters {
  struct Work {
    long events = 0;
    double seconds = 0;
  };

  Work fortran, bridge;
  long ratios = 0;
  double lowestRatio = std::numeric_limits<double>::infinity(), highestRatio = -lowestRatio, excessRatioSum = 0;

  void addRatio(double ratio);
  void print(double crossSection, bool withRatios) const;
};

}  // namespace madbridge
