#include "bridge/dispatch.h"

#include <algorithm>
#include <stdexcept>

#include "bridge/engine.h"

namespace madbridge {
namespace {

constexpr double cudaStartSeconds = 1;
constexpr double cudaFlopsPerSecond = 1e12;
constexpr double cpuFlopsPerSecondAndLane = 4e9;

}  // namespace

void requireAvailable(const Settings& settings) {
  const std::string setting = "MADBRIDGE_BACKEND=" + std::string(nameOf(settings.backend));
  const std::vector<Backend> usable = cpuBackends();
  if (settings.backend >= Backend::Avx512 && settings.backend <= Backend::Scalar &&
      std::ranges::find(usable, settings.backend) == usable.end()) {
    throw std::runtime_error(setting + " needs instructions that this processor lacks; use cpu");
  }
  if (settings.inFloat && settings.backend < Backend::Fortran && !hasFloatKernels()) {
    throw std::runtime_error("MADBRIDGE_PRECISION=float: this executable was built without float kernels; run make with that setting, or madbridge attach --precision float");
  }
  if (settings.backend != Backend::Cuda) return;
  if (const std::optional<std::string> obstacle = cudaObstacle(settings))
    throw std::runtime_error(setting + ": " + *obstacle);
}

BackendChoice chooseBackend(const Settings& settings, double expectedFlops) {
  if (settings.backend == Backend::Fortran || settings.backend == Backend::Off) {
    throw std::invalid_argument("MADBRIDGE_BACKEND=" + std::string(nameOf(settings.backend)) +
                                " has a meaning only inside MadEvent");
  }
  requireAvailable(settings);
  const Backend widest = cpuBackends().front();
  if (settings.backend == Backend::Cpu) return {widest, "the widest that this processor has"};
  if (settings.backend != Backend::Auto) return {settings.backend, "as asked"};
  const double cpuSeconds = expectedFlops / (cpuFlopsPerSecondAndLane * widthOf(widest) * settings.threads);
  if (cpuSeconds < cudaStartSeconds + expectedFlops / cudaFlopsPerSecond)
    return {widest, "too little work to pay for starting a GPU"};
  if (const std::optional<std::string> obstacle = cudaObstacle(settings))
    return {widest, "a GPU would be faster, but " + *obstacle};
  return {Backend::Cuda, "enough work to pay for starting the GPU"};
}

}  // namespace madbridge
