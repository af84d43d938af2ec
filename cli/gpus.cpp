#include "cli/gpus.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "bridge/cuda/runtime.h"
#include "bridge/stopwatch.h"

namespace madbridge {
namespace {

using nlohmann::ordered_json;

double medianSeconds(int rounds, const auto& action) {
  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    const Stopwatch watch;
    action();
    seconds.push_back(watch.seconds());
  }
  std::ranges::sort(seconds);
  return seconds[rounds / 2];
}

struct Copy {
  void *to, *from;
};

/// The copies run side by side. Returns the bytes of all in a second.
double transferRate(std::size_t bytes, std::initializer_list<Copy> copies) {
  const std::array streams{makeStream(), makeStream()};
  return static_cast<double>(bytes * copies.size()) / medianSeconds(7, [&] {
           for (std::size_t i = 0; const Copy copy : copies)
             check(cudaMemcpyAsync(copy.to, copy.from, bytes, cudaMemcpyDefault, streams.at(i++).get()), "copy");
           check(cudaDeviceSynchronize(), "copy");
         });
}

void startAndStop(int device) {
  const pid_t child = fork();
  if (child == 0) _exit(cudaSetDevice(device));
  if (child < 0 || waitpid(child, nullptr, 0) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
}

}  // namespace

ordered_json describeGpus() {
  ordered_json gpus = ordered_json::array();
  for (const std::string& address : visibleGpus()) {
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, static_cast<int>(gpus.size())), "query the device");
    gpus.push_back({{"name", gpu.name},
                    {"pci_address", address},
                    {"compute_capability", std::to_string(gpu.major) + "." + std::to_string(gpu.minor)},
                    {"memory_bytes", gpu.totalGlobalMem},
                    {"multiprocessors", gpu.multiProcessorCount},
                    {"warp_size", gpu.warpSize},
                    {"shared_bytes_per_block", gpu.sharedMemPerBlockOptin},
                    {"threads_per_block", gpu.maxThreadsPerBlock},
                    {"largest_block", gpu.maxThreadsDim},
                    {"largest_grid", gpu.maxGridSize}});
  }
  return gpus;
}

ordered_json measureTransfers(int device) {
  constexpr std::size_t largest = 64 << 20;
  startGpu(device);
  const DeviceMemory target = allocateOnDevice(2 * largest), onDevice = allocateOnDevice(2 * largest);
  const PinnedMemory pinned = allocatePinned(2 * largest);
  std::vector<char> pageable(2 * largest);
  const auto secondHalf = [](void* memory) { return static_cast<char*>(memory) + largest; };
  ordered_json rows = ordered_json::array();
  for (const auto& [kind, memory] : {std::pair<const char*, void*>{"pageable", pageable.data()},
                                     {"pinned", pinned.get()},
                                     {"device", onDevice.get()}}) {
    const Copy in{target.get(), memory}, out{secondHalf(memory), secondHalf(target.get())};
    for (std::size_t bytes = 1024; bytes <= largest; bytes *= 16) {
      rows.push_back({{"memory", kind},
                      {"bytes", bytes},
                      {"to_device", transferRate(bytes, {in})},
                      {"from_device", transferRate(bytes, {out})},
                      {"both_ways", transferRate(bytes, {in, out})}});
    }
  }
  return rows;
}

void calibrateGpu(int device, Calibration& calibration) {
  const double startSeconds = medianSeconds(3, [&] { startAndStop(device); });
  visibleGpus();
  startGpu(device);
  calibration.gpuStartSeconds = startSeconds;
  constexpr std::size_t bytes = 4 << 20;
  const DeviceMemory memory = allocateOnDevice(bytes);
  calibration.gpuBytesPerSecond = transferRate(bytes, {{memory.get(), allocatePinned(bytes).get()}});
  calibration.gpuLaunchSeconds = medianSeconds(101, [&] {
    check(cudaMemsetAsync(memory.get(), 0, 1), "launch");
    check(cudaDeviceSynchronize(), "launch");
  });
  const double cycles =
      1e3 * attribute(cudaDevAttrClockRate, device) * attribute(cudaDevAttrMultiProcessorCount, device);
  const int capability =
      10 * attribute(cudaDevAttrComputeCapabilityMajor, device) + attribute(cudaDevAttrComputeCapabilityMinor, device);
  const int floatLanes = capability <= 80 ? 64 : 128, doublesInARowOfBanks = 16;
  calibration.gpuFlopsPerSecond =
      2 * cycles * floatLanes / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device);
  calibration.gpuAccessesPerSecond = cycles * doublesInARowOfBanks;
}

}  // namespace madbridge
