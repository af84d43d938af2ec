#pragma once

#include "bridge/settings.h"

namespace madbridge {

struct BackendChoice {
  /// An instruction set, or CUDA.
  Backend backend = Backend::Scalar;
  std::string reason;
};

/// Throws std::runtime_error if the settings name a back end that cannot run here.
void requireAvailable(const Settings& settings);

/// Resolves `auto` and `cpu`. It uses no timing, so a job makes the same choice each time it runs on a machine,
/// and it starts CUDA only if it means to use it.
BackendChoice chooseBackend(const Settings& settings, double expectedFlops);

}  // namespace madbridge
