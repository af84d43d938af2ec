#include "SubProcesses/counters.h"

#include <algorithm>
#include <cstdio>

namespace madbridge {
namespace {

const Stopwatch sinceStart;

void printWork(const char* label, const Counters::Work& work) {
  std::printf(" [COUNTERS] %-16s : %9.4fs for %8ld events => throughput is %8.2E events/s\n", label, work.seconds,
              work.events, work.events == 0 ? 0 : static_cast<double>(work.events) / work.seconds);
}

}  // namespace

void Counters::addRatio(double ratio) {
  ++ratios;
  lowestRatio = std::min(lowestRatio, ratio);
  highestRatio = std::max(highestRatio, ratio);
  excessRatioSum += ratio - 1;
}

void Counters::print(double crossSection, bool withRatios) const {
  std::printf(" [XSECTION] Cross section = %.6g\n", crossSection);
  if (withRatios) {
    const auto printRatio = [](const char* label, double excess) {
      std::printf(" [MERATIOS] ME ratio Bridge/Fortran: %s = %.8f = 1 %c %.1e\n", label, 1 + excess,
                  excess < 0 ? '-' : '+', std::abs(excess));
    };
    if (ratios > 0) {
      printRatio("MIN", lowestRatio - 1);
      printRatio("MAX", highestRatio - 1);
      printRatio("AVG", excessRatioSum / static_cast<double>(ratios));
    }
    std::printf(" [MERATIOS] ME ratio Bridge/Fortran: NENTRIES = %ld\n", ratios);
  }
  const double total = sinceStart.seconds();
  std::printf(" [COUNTERS] PROGRAM TOTAL    : %9.4fs\n", total);
  std::printf(" [COUNTERS] Fortran Overhead : %9.4fs\n", total - fortran.seconds - bridge.seconds);
  printWork("Fortran MEs", fortran);
  printWork("Bridge MEs", bridge);
  std::fflush(stdout);
}

}  // namespace madbridge
