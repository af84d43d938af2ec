#include "bridge/engine.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "bridge/cuda/block_plan.h"
#include "bridge/cuda/kernels.h"

namespace madbridge {
namespace {

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status));
}

template <auto release>
struct Release {
  void operator()(auto* resource) const { release(resource); }
};
using DeviceMemory = std::unique_ptr<void, Release<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, Release<cudaFreeHost>>;
using Stream = std::unique_ptr<CUstream_st, Release<cudaStreamDestroy>>;

DeviceMemory allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate device memory");
  return DeviceMemory(memory);
}

/// Waits for the copy to land, since the streams that read it do not wait for the default stream.
template <class Element>
void upload(const std::vector<Element>& values, void* device) {
  check(cudaMemcpy(device, values.data(), values.size() * sizeof(Element), cudaMemcpyHostToDevice),
        "copy to the device");
  check(cudaStreamSynchronize(nullptr), "copy to the device");
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "query the device");
  return value;
}

/// Calls visit(array of `a`, the same array of `b`, its bytes for one event). Inputs are the arrays of const.
template <class Page>
void forEachArray(const CudaPlan& plan, Page& a, EnginePage& b, const auto& visit) {
  for (int i = 0; i < inputCount; ++i) {
    if (i != channelInput) visit(a.inputs[i], b.inputs[i], plan.inputs[i].slots * sizeof(double));
  }
  visit(a.channels, b.channels, plan.inputs[channelInput].slots * sizeof(int));
  visit(a.matrixElements, b.matrixElements, sizeof(double));
  visit(a.weights, b.weights, sizeof(double));
  visit(a.choices, b.choices, sizeof(int));
  visit(a.flags, b.flags, sizeof(std::uint8_t));
  visit(a.jamp2, b.jamp2, plan.flowCount * sizeof(double));
  visit(a.shares, b.shares, plan.shareCount * sizeof(double));
}

/// Splits a page into parts, so that the host copies one while the GPU works on another. The GPU reads and writes the
/// parts in pinned host memory.
class CudaEngine : public Engine {
 public:
  CudaEngine(const TaskSelection& selection, const Settings& settings) : device_(settings.device.value_or(0)) {
    check(cudaSetDevice(device_), "start the device");
    const int sharedLimit = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device_);
    const BlockPlan block(selection, sharedLimit);
    kernel_ = cudaKernel(block.sharedWorkspace);
    sharedBytes_ = block.sharedWorkspace ? block.workspaceBytes() : 0;
    if (block.sharedWorkspace)
      check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, sharedLimit),
            "load the kernels");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_, kernel_, threadsPerBlock, sharedBytes_),
          "load the kernels");
    blocks_ *= attribute(cudaDevAttrMultiProcessorCount, device_);
    blocks_ = std::min(blocks_, (settings.page + block.eventsPerBlock - 1) / block.eventsPerBlock);

    const Plan& plan = block.plan;
    plan_ = {keep(block.streams),
             keep(block.streamStarts),
             {},
             keep(plan.outputs),
             plan.flowCount,
             static_cast<int>(plan.outputs.size()) - FirstFlowOutput - plan.flowCount,
             keep(selection.schedule().uniforms),
             block.eventsPerBlock,
             plan.slots,
             nullptr};
    std::ranges::copy(plan.inputs, plan_.inputs);
    if (!block.sharedWorkspace) {
      std::size_t free = 0, total = 0;
      check(cudaMemGetInfo(&free, &total), "query the device's memory");
      blocks_ = static_cast<int>(
          std::clamp<std::size_t>(free / 4 / block.workspaceBytes(), 1, blocks_));  // other jobs share the card
      plan_.workspace = static_cast<double*>(tables_.emplace_back(allocate(blocks_ * block.workspaceBytes())).get());
    }
    const int eventsPerWave = blocks_ * block.eventsPerBlock;
    constexpr int leastPart = 2048;
    partSize_ = std::min(settings.page, (leastPart + eventsPerWave - 1) / eventsPerWave * eventsPerWave);
    // Launches that share the workspace must not overlap.
    parts_.resize(settings.page > partSize_ && block.sharedWorkspace ? 3 : 1);
    for (Part& part : parts_) prepare(part);
  }

  void run(const EnginePage& page, const std::vector<double>& uniforms) override {
    check(cudaSetDevice(device_), "select the device");
    if (uniforms != uniforms_) upload(uniforms_ = uniforms, const_cast<double*>(plan_.uniforms));
    for (Part& part : parts_) part.staged.count = 0;  // an earlier call may have failed half-way
    std::size_t turn = 0;
    for (int first = 0; first < page.count; first += partSize_) {
      Part& part = parts_[turn++ % parts_.size()];
      collect(part, page);
      launch(part, page, first);
    }
    for (std::size_t i = 0; i < parts_.size(); ++i) collect(parts_[turn++ % parts_.size()], page);
  }

 private:
  struct Part {
    PinnedMemory memory;
    Stream stream;
    EnginePage staged;
    std::size_t first = 0;
  };

  template <class Element>
  const Element* keep(const std::vector<Element>& values) {
    void* device = tables_.emplace_back(allocate(values.size() * sizeof(Element))).get();
    upload(values, device);
    return static_cast<const Element*>(device);
  }

  void prepare(Part& part) const {
    const auto rounded = [&](std::size_t eventBytes) { return (eventBytes * partSize_ + 255) / 256 * 256; };
    std::size_t bytes = 0;
    forEachArray(plan_, part.staged, part.staged,
                 [&](auto*, auto*, std::size_t eventBytes) { bytes += rounded(eventBytes); });
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), "allocate pinned memory");
    part.memory.reset(memory);
    forEachArray(plan_, part.staged, part.staged,
                 [&]<class Element>(Element*, Element*& array, std::size_t eventBytes) {
                   array = static_cast<Element*>(memory);
                   memory = static_cast<char*>(memory) + rounded(eventBytes);
                 });
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    part.stream.reset(stream);
  }

  void launch(Part& part, const EnginePage& page, int first) {
    part.first = first;
    part.staged.count = std::min(partSize_, page.count - first);
    forEachArray(plan_, page, part.staged, [&]<class Element>(Element* whole, Element* staged, std::size_t eventBytes) {
      if constexpr (std::is_const_v<Element>) {
        if (eventBytes > 0)
          std::memcpy(const_cast<std::remove_const_t<Element>*>(staged),
                      whole + part.first * eventBytes / sizeof(Element), part.staged.count * eventBytes);
      }
    });
    const int blocks = std::min(blocks_, (part.staged.count + plan_.eventsPerBlock - 1) / plan_.eventsPerBlock);
    std::array<void*, 2> arguments{&plan_, &part.staged};
    check(cudaLaunchKernel(kernel_, dim3(blocks), dim3(threadsPerBlock), arguments.data(), sharedBytes_,
                           part.stream.get()),
          "launch the kernels");
  }

  void collect(Part& part, const EnginePage& page) {
    if (part.staged.count == 0) return;
    check(cudaStreamSynchronize(part.stream.get()), "run the kernels");
    forEachArray(plan_, page, part.staged, [&]<class Element>(Element* whole, Element* staged, std::size_t eventBytes) {
      if constexpr (!std::is_const_v<Element>) {
        if (eventBytes > 0)
          std::memcpy(whole + part.first * eventBytes / sizeof(Element), staged, part.staged.count * eventBytes);
      }
    });
    part.staged.count = 0;
  }

  int device_;
  const void* kernel_ = nullptr;
  int blocks_ = 0, partSize_ = 0;
  std::size_t sharedBytes_ = 0;
  std::vector<DeviceMemory> tables_;
  CudaPlan plan_{};
  std::vector<double> uniforms_;
  std::vector<Part> parts_;
};

}  // namespace

std::optional<std::string> cudaObstacle(const Settings& settings) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    return std::string("no GPU can be used (") + cudaGetErrorString(status) + ")";
  }
  if (settings.device.value_or(0) < count) return std::nullopt;
  return "MADBRIDGE_DEVICE=" + std::to_string(settings.device.value_or(0)) + " names no GPU; the number visible is " +
         std::to_string(count);
}

std::unique_ptr<Engine> makeCudaEngine(const TaskSelection& selection, const Settings& settings) {
  return std::make_unique<CudaEngine>(selection, settings);
}

}  // namespace madbridge
