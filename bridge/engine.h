#pragma once

#include <memory>

#include "bridge/plan.h"
#include "bridge/settings.h"

namespace madbridge {

/// Runs one selection of tasks on one back end.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  virtual void run(const EnginePage& page, const std::vector<double>& uniforms) = 0;
};

bool hasFloatKernels();

/// `backend` is one of cpuBackends().
std::unique_ptr<Engine> makeCpuEngine(const TaskSelection& selection, Backend backend, int threads);

/// Why CUDA cannot be used here, or nothing if it can. In a build with CUDA, this starts the driver.
std::optional<std::string> cudaObstacle(const Settings& settings);
std::unique_ptr<Engine> makeCudaEngine(const TaskSelection& selection, const Settings& settings);

}  // namespace madbridge
