#include "tests/support/interpreter.h"

#include <cmath>

#include "bridge/cuda/steps.h"
#include "compiler/expr/algebra.h"

namespace madbridge::test {
namespace {

/// Addresses are in bytes, as the GPU's are.
class Machine {
 public:
  Machine(const Plan& plan, int events, int stride, const KernelSet& kernels, const std::vector<double>& uniforms,
          const EventPage& event)
      : plan_(plan),
        events_(events),
        stride_(stride),
        kernels_(kernels),
        uniforms_(uniforms),
        memory_(static_cast<std::size_t>(plan.slots) * events, NAN) {
    memory_[0] = 0;
    const double channel = event.channels[0];
    const std::array<const double*, inputCount> inputs{event.momenta, event.couplings, &channel, event.random};
    for (int input = 0; input < inputCount; ++input) {
      for (int i = 0; i < plan.inputs[input].slots; ++i)
        memory_.at(plan.inputs[input].firstSlot * events + i * stride) = inputs[input][i];
    }
  }

  void run(int index, const std::function<std::uint32_t(int)>& argument) {
    const Kernel& kernel = kernels_.all().at(index);
    const auto element = [&](int position, int offset) { return argument(position) / sizeof(double) + offset; };
    const std::vector<Expr> results = substitute(kernel.outputs, [&](Symbol s) -> std::optional<Expr> {
      if (s.kind == SymbolKind::Slot) return memory_.at(element(1 + s.major, s.minor * stride_));
      return s.kind == SymbolKind::Uniform ? uniforms_.at(element(1 + kernel.slotOperands + s.major, s.minor)) : 0;
    });
    for (int slot = 0; slot < std::ssize(results); ++slot)
      memory_.at(element(0, slot * stride_)) = results[slot].value();
  }

  std::vector<double> outputs() const {
    std::vector<double> values;
    values.reserve(plan_.outputs.size());
    for (const std::size_t slot : plan_.outputs) values.push_back(memory_.at(slot * events_));
    return values;
  }

 private:
  const Plan& plan_;
  int events_, stride_;
  const KernelSet& kernels_;
  const std::vector<double>& uniforms_;
  std::vector<double> memory_;
};

}  // namespace

std::vector<double> interpret(const TaskSelection& selection, const KernelSet& kernels,
                              const std::vector<double>& uniforms, const EventPage& event) {
  const Plan plan(selection, {sizeof(double), sizeof(double)});
  Machine machine(plan, 1, 1, kernels, uniforms, event);
  for (const Plan::Batch& batch : plan.batches) {
    for (int task = 0; task < batch.taskCount; ++task)
      machine.run(batch.kernel, [&](int i) { return plan.arguments[batch.firstArgument + task * batch.width + i]; });
  }
  return machine.outputs();
}

std::vector<double> interpretStreams(const BlockPlan& block, const KernelSet& kernels,
                                     const std::vector<double>& uniforms, const EventPage& event) {
  const std::size_t tasksPerWarp = warpLanes / block.eventsPerBlock;
  std::map<std::pair<unsigned, int>, std::vector<std::size_t>> steps;  // by level and negated warp
  for (int warp = 0; warp < warpsPerBlock; ++warp) {
    unsigned level = 0;
    for (std::size_t at = block.streamStarts[warp]; (block.streams.at(at) & stepFieldMask) != 0;
         at += (block.streams[at] & stepFieldMask) * tasksPerWarp * wordsPerQuad) {
      steps[{level += block.streams[at] >> stepBarriersShift & stepFieldMask, -warp}].push_back(at);
    }
  }
  Machine machine(block.plan, block.eventsPerBlock, rowLength, kernels, uniforms, event);
  for (const auto& [order, starts] : steps) {
    for (const std::size_t start : starts) {
      for (std::size_t task = tasksPerWarp; task-- > 0;) {
        const auto word = [&](std::size_t i) {
          return block.streams.at(start + (i / wordsPerQuad * tasksPerWarp + task) * wordsPerQuad + i % wordsPerQuad);
        };
        if (const int kernel = static_cast<int>(word(0) >> stepKernelShift); kernel > 0)
          machine.run(kernel - 1, [&](int i) { return word(1 + i); });
      }
    }
  }
  return machine.outputs();
}

std::vector<double> uniformsFor(const Schedule& schedule, double width) {
  std::vector<double> uniforms = schedule.uniforms;
  const std::vector<double> parameters = parametersFor(schedule, width);
  for (std::size_t i = 0; i < parameters.size(); ++i) uniforms[schedule.parameterAt[i]] = parameters[i];
  for (int h = 0; h < schedule.helicityCount(); ++h)
    uniforms[schedule.helicitySwitchAt[h]] = uniforms[schedule.helicityWeightAt[h]] = 1;
  return uniforms;
}

}  // namespace madbridge::test
