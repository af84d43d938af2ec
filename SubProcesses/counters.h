#pragma once

#include <chrono>
#include <limits>

namespace madbridge {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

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
