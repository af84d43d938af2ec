// Compiled once for each instruction set, with a directory's generated kernels.
#include "bridge/cpu/kernels.h"

#include <utility>

#include "bridge/cpu/lanes.h"

namespace madbridge::MADBRIDGE_TARGET {
namespace {

#include "generated_kernels.h"

using Arguments = const std::uint32_t*;

template <auto kernel, int... slot, int... uniform>
MADBRIDGE_KERNEL Arguments runTasks(Arguments arguments, int count, char* memory, const char* uniforms,
                                    std::integer_sequence<int, slot...>, std::integer_sequence<int, uniform...>) {
  do {
    kernel(reinterpret_cast<Real*>(memory + arguments[0]),
           reinterpret_cast<const Real*>(memory + arguments[1 + slot])...,
           reinterpret_cast<const Scalar*>(uniforms + arguments[1 + sizeof...(slot) + uniform])...);
    arguments += 1 + sizeof...(slot) + sizeof...(uniform);
  } while (--count > 0);
  return arguments;
}

template <auto kernel, int slotOperands, int uniformOperands>
Arguments runBatch(Arguments arguments, int count, char* memory, [[maybe_unused]] const char* uniforms) {
  return runTasks<kernel>(arguments, count, memory, uniforms, std::make_integer_sequence<int, slotOperands>(),
                          std::make_integer_sequence<int, uniformOperands>());
}

#define MADBRIDGE_BATCH_FUNCTION(index, name, slots, uniforms) runBatch<name<1>, slots, uniforms>,
constexpr Arguments (*batchFunctions[])(Arguments, int, char*,
                                        const char*) = {MADBRIDGE_EACH_KERNEL(MADBRIDGE_BATCH_FUNCTION) nullptr};

/// Lanes past the last event repeat it.
template <class Number, int... lane>
MADBRIDGE_KERNEL void gather(const Number* rows, int events, InputPlace place, Real* memory,
                             std::integer_sequence<int, lane...>) {
  const Number* starts[] = {rows + static_cast<long>(lane < events ? lane : events - 1) * place.slots...};
  for (int slot = 0; slot < place.slots; ++slot)
    memory[place.firstSlot + slot] = Real{static_cast<Scalar>(starts[lane][slot])...};
}

MADBRIDGE_KERNEL void scatter(const Real* memory, const int* slots, int columns, long first, int events, double* rows) {
  for (int lane = 0; lane < events; ++lane) {
    double* row = rows + (first + lane) * columns;
    for (int column = 0; column < columns; ++column)
      row[column] = reinterpret_cast<const Scalar*>(memory + slots[column])[lane];
  }
}

}  // namespace

void evaluate(const CpuPlan& plan, const EnginePage& page, int first, int last, void* workspace) {
  auto* memory = static_cast<Real*>(workspace);
  for (long start = first; start < last; start += lanes) {
    const int events = last - start < lanes ? static_cast<int>(last - start) : lanes;
    for (int input = 0; input < static_cast<int>(sizeof page.inputs / sizeof page.inputs[0]); ++input) {
      const InputPlace place = plan.inputs[input];
      if (place.slots == 0) continue;
      constexpr auto allLanes = std::make_integer_sequence<int, lanes>();
      input == channelInput ? gather(page.channels + start, events, place, memory, allLanes)
                            : gather(page.inputs[input] + start * place.slots, events, place, memory, allLanes);
    }
    Arguments arguments = plan.arguments;
    for (const CpuPlan::Batch* batch = plan.batches; batch != plan.batches + plan.batchCount; ++batch) {
      arguments = batchFunctions[batch->kernel](arguments, batch->taskCount, static_cast<char*>(workspace),
                                                reinterpret_cast<const char*>(plan.uniforms));
    }
    for (int lane = 0; lane < events; ++lane) {
      const auto result = [&](Output output) {
        return reinterpret_cast<const Scalar*>(memory + plan.outputs[output])[lane];
      };
      page.matrixElements[start + lane] = result(MatrixElementOutput);
      page.weights[start + lane] = result(WeightOutput);
      page.choices[start + lane] = static_cast<int>(result(ChoiceOutput));
      page.flags[start + lane] =
          (result(ImpreciseOutput) != 0 ? ImpreciseWeight : 0) | (result(MismatchOutput) != 0 ? CouplingMismatch : 0);
    }
    scatter(memory, plan.outputs + FirstFlowOutput, plan.flowCount, start, events, page.jamp2);
    if (plan.shareCount > 0)
      scatter(memory, plan.outputs + FirstFlowOutput + plan.flowCount, plan.shareCount, start, events, page.shares);
  }
}

}  // namespace madbridge::MADBRIDGE_TARGET
