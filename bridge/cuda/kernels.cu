// Compiled with a directory's generated kernels.
#include <cmath>
#include <utility>

#include "bridge/cuda/kernels.h"

namespace madbridge {
namespace {

#define MADBRIDGE_KERNEL __device__ __forceinline__

using Scalar = double;
using Real = double;

MADBRIDGE_KERNEL Real splat(double x) { return x; }
MADBRIDGE_KERNEL Real mulAdd(Real a, Real b, Real c) { return fma(a, b, c); }
MADBRIDGE_KERNEL Real mulSub(Real a, Real b, Real c) { return fma(a, b, -c); }
MADBRIDGE_KERNEL Real negMulAdd(Real a, Real b, Real c) { return fma(-a, b, c); }
MADBRIDGE_KERNEL Real negMulSub(Real a, Real b, Real c) { return fma(-a, b, -c); }
MADBRIDGE_KERNEL Real squareRoot(Real x) { return sqrt(x); }
MADBRIDGE_KERNEL Real absolute(Real x) { return fabs(x); }
MADBRIDGE_KERNEL Real withSignOf(Real x, Real sign) { return copysign(x, sign); }
MADBRIDGE_KERNEL Real exponential(Real x) { return x == 0 ? 1 : exp(x); }
MADBRIDGE_KERNEL Real logarithm(Real x) { return log(x); }
MADBRIDGE_KERNEL Real sine(Real x) { return sin(x); }
MADBRIDGE_KERNEL Real cosine(Real x) { return cos(x); }
MADBRIDGE_KERNEL Real angle(Real y, Real x) { return atan2(y, x); }
MADBRIDGE_KERNEL Real power(Real x, Real y) { return pow(x, y); }

#include "generated_kernels.h"

constexpr int warpLanes = 32;
extern __shared__ Real sharedSlots[];

template <bool shared>
constexpr int slotStride = shared ? 1 : interleavedEvents;

/// Runs one task, whose arguments are `tasks` entries apart.
template <auto kernel, int... slot, int... uniform>
MADBRIDGE_KERNEL void runTask(const std::uint32_t* arguments, int tasks, Real* memory, const Scalar* uniforms,
                              std::integer_sequence<int, slot...>, std::integer_sequence<int, uniform...>) {
  kernel(memory + __ldg(arguments), memory + __ldg(arguments + (1 + slot) * tasks)...,
         uniforms + __ldg(arguments + (1 + sizeof...(slot) + uniform) * tasks)...);
}

#define MADBRIDGE_STEP_CASE(index, name, slots, uniformCount)                                                       \
  case index:                                                                                                       \
    if (task < tasks) {                                                                                             \
      runTask<name<slotStride<shared>>>(stream + task, tasks, memory, uniforms, std::make_integer_sequence<int, slots>(), \
                                        std::make_integer_sequence<int, uniformCount>());                           \
    }                                                                                                               \
    stream += (1 + (slots) + (uniformCount)) * tasks;                                                               \
    break;

template <bool shared>
MADBRIDGE_KERNEL void runStream(const std::uint32_t* stream, int task, Real* memory, const Scalar* __restrict__ uniforms) {
  while (true) {
    // The streams outgrow the L1 cache, and each step would otherwise wait for L2 twice.
    constexpr int wordsAhead = 96, wordsPerLane = 8;
    asm volatile("prefetch.global.L1 [%0];" ::"l"(stream + wordsAhead + wordsPerLane * (threadIdx.x % 16)));
    const std::uint32_t header = __ldg(stream++);
    const int tasks = static_cast<int>(header >> 16U);
    switch (header & 0xFFFFU) {
      MADBRIDGE_EACH_KERNEL(MADBRIDGE_STEP_CASE)
      case StepHeader::barrier: __syncthreads(); break;
      default: return;
    }
  }
}

template <bool shared>
__global__ void __launch_bounds__(mostThreadsPerBlock) evaluate(const CudaPlan plan, const EnginePage page) {
  const int perBlock = plan.eventsPerBlock, thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
  Real* const blockMemory = shared ? sharedSlots : plan.workspace + static_cast<std::size_t>(blockIdx.x) * plan.pitch * perBlock;
  const auto slot = [&](int event, int index) -> Real& { return blockMemory[shared ? event * plan.pitch + index : index * perBlock + event]; };
  if (thread < perBlock) slot(thread, 0) = 0;

  for (long first = static_cast<long>(blockIdx.x) * perBlock; first < page.count; first += static_cast<long>(gridDim.x) * perBlock) {
    const int events = min(perBlock, static_cast<int>(page.count - first));
    // Each input goes to other warps, so that their reads from the host overlap. Events past the last repeat it.
#pragma unroll
    for (int input = 0; input < 6; ++input) {
      const InputPlace place = plan.inputs[input];
      for (int i = (thread + threads - input * (threads / 4) % threads) % threads; i < perBlock * place.slots; i += threads) {
        const long event = first + min(i / place.slots, events - 1);
        const int column = i % place.slots;
        slot(i / place.slots, place.firstSlot + column) = input == channelInput ? page.channels[event] : page.inputs[input][event * place.slots + column];
      }
    }
    __syncthreads();
    runStream<shared>(plan.streams + plan.streamStarts[thread / warpLanes], thread % warpLanes / perBlock, &slot(thread % perBlock, 0), plan.uniforms);

    if (thread < events) {
      const auto result = [&](Output output) { return slot(thread, plan.outputs[output]); };
      page.matrixElements[first + thread] = result(MatrixElementOutput);
      page.weights[first + thread] = result(WeightOutput);
      page.choices[first + thread] = static_cast<int>(result(ChoiceOutput));
      page.flags[first + thread] = static_cast<int>(ImpreciseWeight * result(ImpreciseOutput) + CouplingMismatch * result(MismatchOutput));
    }
    const auto scatter = [&](const int* slots, int columns, double* rows) {
      for (int i = thread; i < events * columns; i += threads) rows[first * columns + i] = slot(i / columns, slots[i % columns]);
    };
    scatter(plan.outputs + FirstFlowOutput, plan.flowCount, page.jamp2);
    scatter(plan.outputs + FirstFlowOutput + plan.flowCount, plan.shareCount, page.shares);
    __syncthreads();
  }
}

}  // namespace

const void* cudaKernel(bool sharedWorkspace) {
  return sharedWorkspace ? reinterpret_cast<const void*>(evaluate<true>) : reinterpret_cast<const void*>(evaluate<false>);
}

}  // namespace madbridge
