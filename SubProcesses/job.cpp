// The start and the end of a MadEvent job.
#include "SubProcesses/fatal.h"
#include "SubProcesses/pager.h"
#include "bridge/installation.h"

/// Defined by the linker in gmadevent alone.
extern "C" __attribute__((weak)) const char madbridge_needs_gpu;  // NOLINT(readability-identifier-naming)

namespace madbridge {
namespace {

Settings readSettings() {
  Settings settings = Settings::read(configuredValue);
  if (&madbridge_needs_gpu != nullptr && (settings.backend == Backend::Auto || !fromEnvironment("MADBRIDGE_BACKEND"))) {
    settings = Settings::read([](const std::string& variable) {
      return variable == "MADBRIDGE_BACKEND" ? "cuda" : configuredValue(variable);
    });
    if (const std::optional<std::string> obstacle = cudaObstacle(settings))
      throw std::runtime_error("gmadevent needs a GPU, but " + *obstacle);
  }
  requireAvailable(settings);
  return settings;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __wrap_sample_full_(int* dimensions, int* calls, int* mostIterations, int* fewestIterations,
                                    DsigRoutine* dsig, int* invariants, int* configs) {
  orStop([&] {
    const Settings settings = readSettings();
    Counters counters;
    std::optional<Pager> pager;
    if (settings.backend != Backend::Off)
      activePager = &pager.emplace(settings, JobLength{*calls, *fewestIterations, *mostIterations}, counters);
    __real_sample_full_(dimensions, calls, mostIterations, fewestIterations, dsig, invariants, configs);
    activePager = nullptr;
    madbridge_flush_log();
    if (pager) counters.print(fortranScalar<double>("TRMEAN"), settings.compare);
  });
}

}  // namespace madbridge
