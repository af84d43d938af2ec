#include "bridge/cuda/graph.h"

#include <algorithm>
#include <tuple>

namespace madbridge {

TaskGraph::TaskGraph(const TaskSelection& selection) {
  const Schedule& schedule = selection.schedule();
  for (int input = 0; input < inputCount; ++input)
    add({Idle, selection.inputWidth(input) * selection.slotsPerDouble()}, {});
  std::vector<int> nodeOf(schedule.tasks.size(), -1);
  const auto reference = [&](Operand operand) -> Reference {
    if (operand.source == Operand::uniforms) return {-1, operand.offset};
    if (operand.source == Operand::absent) return {};
    return {operand.isInput() ? operand.input() : nodeOf[operand.source], selection.offsetOf(operand)};
  };
  std::vector<Reference> references;
  for (const int index : selection.tasks()) {
    const Task& task = schedule.tasks[index];
    references.clear();
    std::ranges::transform(schedule.operandsOf(task), std::back_inserter(references), reference);
    nodeOf[index] = add({FirstKernel + task.kernel, selection.slotsOf(task), task.loads, task.flops}, references);
    // Long sums are scheduled tile by tile, but their operands are stored by pairing.
    constexpr int longSum = 6;
    nodes.back().rank =
        task.operandCount < longSum ? nodeOf[index] : std::ranges::max(references, {}, &Reference::node).node;
  }
  std::ranges::transform(selection.outputs(), std::back_inserter(outputs), reference);
}

int TaskGraph::add(Node node, std::span<const Reference> itsOperands) {
  node.firstOperand = static_cast<int>(operands.size());
  node.operandCount = static_cast<int>(itsOperands.size());
  operands.insert(operands.end(), itsOperands.begin(), itsOperands.end());
  nodes.push_back(node);
  return size() - 1;
}

int TaskGraph::endLevel() const { return std::ranges::max(nodes, {}, &Node::level).level + 1; }

std::vector<int> TaskGraph::lastUses() const {
  std::vector<int> last(nodes.size());
  const auto read = [&](std::span<const Reference> references, int level) {
    for (const Reference reference : references) {
      if (reference.node >= 0) last[reference.node] = std::max(last[reference.node], level);
    }
  };
  for (int node = 0; node < size(); ++node) read(operandsOf(node), nodes[node].level);
  read(outputs, endLevel());
  return last;
}

std::vector<std::vector<Step>> formSteps(const TaskGraph& graph, int tasksPerWarp) {
  // The largest results come first, since they are the hardest to place.
  const auto kind = [&](int node) { return std::pair(-graph.nodes[node].slots, graph.nodes[node].action); };
  std::vector<std::vector<int>> members(graph.endLevel());
  for (int node = 0; node < graph.size(); ++node) members[graph.nodes[node].level].push_back(node);
  std::vector<std::vector<Step>> levels;
  for (std::vector<int>& nodes : members) {
    std::ranges::sort(nodes, {}, [&](int node) { return std::tuple(kind(node), graph.nodes[node].rank, node); });
    std::vector<Step>& steps = levels.emplace_back();
    for (const int node : nodes) {
      if (steps.empty() || std::ssize(steps.back()) == tasksPerWarp || kind(steps.back()[0]) != kind(node))
        steps.emplace_back();
      steps.back().push_back(node);
    }
  }
  return levels;
}

}  // namespace madbridge
