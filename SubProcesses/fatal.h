#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "SubProcesses/fortran.h"

namespace madbridge {

/// Runs what Fortran has called. An error ends the program, since an exception must not unwind through Fortran.
inline auto orStop(const auto& action) noexcept {
  try {
    return action();
  } catch (const std::exception& error) {
    madbridge_flush_log();
    std::fprintf(stderr, "MadBridge error: %s\n", error.what());
    std::exit(EXIT_FAILURE);
  }
}

}  // namespace madbridge
