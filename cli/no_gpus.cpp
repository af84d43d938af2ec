// Linked in place of gpus.cpp where there is no CUDA Toolkit.
#include "cli/gpus.h"

namespace madbridge {
namespace {

[[noreturn]] void refuse() { throw std::runtime_error("this madbridge was built without the CUDA Toolkit"); }

}  // namespace

nlohmann::ordered_json describeGpus() { refuse(); }
nlohmann::ordered_json measureTransfers(int /*device*/) { refuse(); }
void calibrateGpu(int /*device*/, Calibration& /*calibration*/) { refuse(); }

}  // namespace madbridge
