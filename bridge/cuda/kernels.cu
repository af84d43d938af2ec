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

extern __shared__ Real sharedSlots[];

/// The streams are read once a pass and are too long for the L1 cache, which is left to the uniforms.
MADBRIDGE_KERNEL void loadQuad(const uint4* address, std::uint32_t* words) {
  asm volatile("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "l"(address));
}

/// Being volatile, this stays ahead of the loads that replace `word`. Otherwise the compiler keeps a copy of the old
/// word, and waits for the new one where it makes that copy.
MADBRIDGE_KERNEL std::uint32_t field(std::uint32_t word, unsigned shift, unsigned bits) {
  asm volatile("bfe.u32 %0, %0, %1, %2;" : "+r"(word) : "r"(shift), "r"(bits));
  return word;
}

/// The start of a thread's part of a step.
struct EarlyWords {
  std::uint32_t words[earlyQuads * wordsPerQuad];

  MADBRIDGE_KERNEL EarlyWords(const uint4* step, int tasksPerWarp) {
#pragma unroll
    for (int i = 0; i < earlyQuads; ++i) loadQuad(step + i * tasksPerWarp, words + i * wordsPerQuad);
  }
};

template <auto kernel, int... slot, int... uniform>
MADBRIDGE_KERNEL void runTask(const EarlyWords& early, const uint4* nextStep, int tasksPerWarp, char* memory,
                              const char* uniforms, std::integer_sequence<int, slot...>,
                              std::integer_sequence<int, uniform...>) {
  constexpr int quads = (sizeof...(slot) + sizeof...(uniform) + 1 + wordsPerQuad) / wordsPerQuad;
  std::uint32_t words[(quads + earlyQuads) * wordsPerQuad];
  memcpy(words, early.words, sizeof early.words);
#pragma unroll
  for (int i = earlyQuads; i < quads; ++i) loadQuad(nextStep + (i - quads) * tasksPerWarp, words + i * wordsPerQuad);
  kernel(reinterpret_cast<Real*>(memory + words[1]), reinterpret_cast<const Real*>(memory + words[2 + slot])...,
         reinterpret_cast<const Scalar*>(uniforms + words[2 + sizeof...(slot) + uniform])...);
}

#define MADBRIDGE_STEP_CASE(index, name, slots, uniformCount)                                                        \
  case (index) + 1:                                                                                                  \
    runTask<name<rowLength>>(step, stream, tasksPerWarp, memory, uniforms, std::make_integer_sequence<int, slots>(), \
                             std::make_integer_sequence<int, uniformCount>());                                       \
    break;

MADBRIDGE_KERNEL void runStream(const uint4* stream, int tasksPerWarp, char* memory,
                                const char* __restrict__ uniforms) {
  for (EarlyWords next(stream, tasksPerWarp);;) {
    const EarlyWords step = next;
    const std::uint32_t quads = field(step.words[0], 0, 8), kernel = field(step.words[0], stepKernelShift, 16);
    std::uint32_t barriers = field(step.words[0], stepBarriersShift, 8);
    next = EarlyWords(stream += quads * tasksPerWarp, tasksPerWarp);
#pragma unroll 1
    for (; barriers > 0; --barriers) __syncthreads();
    if (quads == 0) return;
    switch (kernel) {
      MADBRIDGE_EACH_KERNEL(MADBRIDGE_STEP_CASE)
      case 0: break;
      default: __builtin_unreachable();
    }
    __syncwarp();
  }
}

template <bool shared>
__global__ void __launch_bounds__(threadsPerBlock) evaluate(const CudaPlan plan, const EnginePage page) {
  const int perBlock = plan.eventsPerBlock, thread = static_cast<int>(threadIdx.x);
  constexpr int threads = threadsPerBlock;
  Real* const blockMemory =
      shared ? sharedSlots : plan.workspace + static_cast<std::size_t>(blockIdx.x) * plan.slots * perBlock;
  const auto slot = [&](int event, int index) -> Real& { return blockMemory[index * perBlock + event]; };
  if (thread < perBlock) slot(thread, 0) = 0;
  const uint4* const stream = reinterpret_cast<const uint4*>(plan.streams + plan.streamStarts[thread / warpLanes]) +
                              thread % warpLanes / perBlock;
  char* const ownMemory = reinterpret_cast<char*>(&slot(thread % perBlock, 0));

  for (long first = static_cast<long>(blockIdx.x) * perBlock; first < page.count;
       first += static_cast<long>(gridDim.x) * perBlock) {
    const int events = min(perBlock, static_cast<int>(page.count - first));
    // Each input goes to other warps, so that their reads from the host overlap. Events past the last repeat it.
#pragma unroll
    for (int input = 0; input < 6; ++input) {
      const InputPlace place = plan.inputs[input];
      for (int i = (thread + threads - input * (threads / 4) % threads) % threads; i < perBlock * place.slots;
           i += threads) {
        const long event = first + min(i / place.slots, events - 1);
        const int column = i % place.slots;
        slot(i / place.slots, place.firstSlot + column * (rowLength / perBlock)) =
            input == channelInput ? page.channels[event] : page.inputs[input][event * place.slots + column];
      }
    }
    runStream(stream, warpLanes / perBlock, ownMemory, reinterpret_cast<const char*>(plan.uniforms));

    if (thread < events) {
      const auto result = [&](Output output) { return slot(thread, plan.outputs[output]); };
      page.matrixElements[first + thread] = result(MatrixElementOutput);
      page.weights[first + thread] = result(WeightOutput);
      page.choices[first + thread] = static_cast<int>(result(ChoiceOutput));
      page.flags[first + thread] =
          (result(ImpreciseOutput) != 0 ? ImpreciseWeight : 0) | (result(MismatchOutput) != 0 ? CouplingMismatch : 0);
    }
    const auto scatter = [&](const int* slots, int columns, double* rows) {
      for (int i = thread; i < events * columns; i += threads)
        rows[first * columns + i] = slot(i / columns, slots[i % columns]);
    };
    scatter(plan.outputs + FirstFlowOutput, plan.flowCount, page.jamp2);
    scatter(plan.outputs + FirstFlowOutput + plan.flowCount, plan.shareCount, page.shares);
    __syncthreads();
  }
}

}  // namespace

const void* cudaKernel(bool sharedWorkspace) {
  return sharedWorkspace ? reinterpret_cast<const void*>(evaluate<true>)
                         : reinterpret_cast<const void*>(evaluate<false>);
}

}  // namespace madbridge
