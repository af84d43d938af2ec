#include <algorithm>
#include <queue>
#include <utility>

#include "bridge/cuda/graph.h"

namespace madbridge {
namespace {

/// The levels from `first` to `last`, in which a value need not be in shared memory. It is filled in the next.
struct Gap {
  int last, first, node;
  auto operator<=>(const Gap&) const = default;
};

/// By their first level.
std::vector<std::vector<Gap>> findGaps(const TaskGraph& graph) {
  const int end = graph.endLevel();
  std::vector<std::vector<int>> readAt(end + 1);
  const auto read = [&](std::span<const TaskGraph::Reference> references, int level) {
    for (const TaskGraph::Reference reference : references) {
      if (reference.node >= 0) readAt[level].push_back(reference.node);
    }
  };
  std::vector<int> neededUntil;
  for (int node = 0; node < graph.size(); ++node) {
    read(graph.operandsOf(node), graph.nodes[node].level);
    neededUntil.push_back(graph.nodes[node].level + 1);  // the spill has to read it
  }
  read(graph.outputs, end);
  std::vector<std::vector<Gap>> gaps(end + 1);
  for (int level = 0; level <= end; ++level) {
    for (const int node : readAt[level]) {
      const int first = std::exchange(neededUntil[node], level) + 1;
      if (first <= level - 2) gaps[first].push_back({level - 2, first, node});
    }
  }
  return gaps;
}

/// Where a level is too full, takes the gaps that reach furthest.
std::optional<std::vector<Gap>> chooseGaps(const TaskGraph& graph, int capacity) {
  const std::vector<int> lastUses = graph.lastUses();
  std::vector<int> change(graph.endLevel() + 2);
  for (int node = 0; node < graph.size(); ++node) {
    change[graph.nodes[node].level] += graph.nodes[node].slots;
    change[lastUses[node] + 1] -= graph.nodes[node].slots;
  }
  const std::vector<std::vector<Gap>> gaps = findGaps(graph);
  std::vector<Gap> chosen;
  std::priority_queue<Gap> open;
  for (int level = 0, live = 0; level < std::ssize(gaps); ++level) {
    for (const Gap gap : gaps[level]) open.push(gap);
    for (live += change[level]; live > capacity; open.pop()) {
      if (open.empty() || open.top().last < level) return std::nullopt;
      const Gap gap = chosen.emplace_back(open.top());
      live -= graph.nodes[gap.node].slots;
      change[gap.last + 1] += graph.nodes[gap.node].slots;
    }
  }
  return chosen;
}

}  // namespace

bool insertSpills(TaskGraph& graph, int capacity) {
  std::optional<std::vector<Gap>> gaps = chooseGaps(graph, capacity);
  if (!gaps) return false;
  std::ranges::sort(*gaps);
  const int tasks = graph.size(), end = graph.endLevel();
  std::vector<int> spills(tasks, -1);
  std::vector<std::vector<int>> fills(tasks);
  for (const Gap gap : *gaps) {
    const int slots = graph.nodes[gap.node].slots;
    const auto copy = [&](StepAction action, int source, int level) {
      const std::array<TaskGraph::Reference, 2> operands{{{source, 0}, {-1, slots}}};
      return graph.add({action, slots, slots, 0, 0, 0, level, gap.node}, operands);
    };
    if (spills[gap.node] < 0) spills[gap.node] = copy(Spill, gap.node, gap.first - 1);
    fills[gap.node].push_back(copy(Fill, spills[gap.node], gap.last + 1));
  }
  const auto redirect = [&](std::span<TaskGraph::Reference> references, int level) {
    for (TaskGraph::Reference& reference : references) {
      if (reference.node < 0) continue;
      for (const int fill : fills[reference.node])
        reference.node = graph.nodes[fill].level < level ? fill : reference.node;
    }
  };
  for (const TaskGraph::Node& node : std::span(graph.nodes).first(tasks))
    redirect(std::span(graph.operands).subspan(node.firstOperand, node.operandCount), node.level);
  redirect(graph.outputs, end);
  return true;
}

}  // namespace madbridge
