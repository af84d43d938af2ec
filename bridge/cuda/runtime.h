#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>

#include "bridge/cuda/gpus.h"

/// CUDA's calls with their errors as exceptions, and its resources with owners.
namespace madbridge {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  const std::string message = std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status);
  for (const cudaError_t cause : {cudaErrorMemoryAllocation, cudaErrorDevicesUnavailable,
                                  cudaErrorNoKernelImageForDevice, cudaErrorUnsupportedPtxVersion}) {
    if (status == cause) throw GpuUnusable(message);
  }
  throw std::runtime_error(message);
}

template <auto release>
struct Release {
  void operator()(auto* resource) const { release(resource); }
};
using DeviceMemory = std::unique_ptr<void, Release<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, Release<cudaFreeHost>>;
using Stream = std::unique_ptr<CUstream_st, Release<cudaStreamDestroy>>;

inline DeviceMemory allocateOnDevice(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate device memory");
  return DeviceMemory(memory);
}

inline PinnedMemory allocatePinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable), "allocate pinned memory");
  return PinnedMemory(memory);
}

inline Stream makeStream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Stream(stream);
}

inline int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "query the device");
  return value;
}

}  // namespace madbridge
