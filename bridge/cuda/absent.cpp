// Linked in place of the CUDA back end.
#include <stdexcept>

#include "bridge/engine.h"

namespace madbridge {

std::optional<std::string> cudaObstacle(const Settings& /*settings*/) {
  return "this executable was built without CUDA; use gmadevent, or run madbridge attach --cuda yes";
}

std::unique_ptr<Engine> makeCudaEngine(const TaskSelection& /*selection*/, const Settings& settings) {
  throw std::runtime_error(cudaObstacle(settings).value_or(""));
}

}  // namespace madbridge
