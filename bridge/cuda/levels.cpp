#include <algorithm>
#include <limits>
#include <map>

#include "bridge/cuda/graph.h"

namespace madbridge {
namespace {

/// For each node, the slots that are alive while it runs, if the nodes run one after another.
std::vector<int> liveSlots(const TaskGraph& graph) {
  std::vector<int> live(graph.size());
  std::vector<bool> alive(graph.size());
  int slots = 0;
  const auto read = [&](TaskGraph::Reference reference) {
    if (reference.node < 0 || alive[reference.node]) return;
    alive[reference.node] = true;
    slots += graph.nodes[reference.node].slots;
  };
  std::ranges::for_each(graph.outputs, read);
  for (int node = graph.size(); node-- > 0;) {
    std::ranges::for_each(graph.operandsOf(node), read);
    live[node] = slots;
    slots -= alive[node] ? graph.nodes[node].slots : 0;
  }
  return live;
}

/// Tasks that would leave a warp partly empty join others of their kernel in a later level, if no reader has to wait.
void fillWarps(TaskGraph& graph, int tasksPerWarp) {
  std::vector<int> firstRead(graph.size(), graph.endLevel());
  std::map<std::pair<int, int>, std::vector<int>> batches;  // by action and level
  for (int node = inputCount; node < graph.size(); ++node) {
    batches[{graph.nodes[node].action, graph.nodes[node].level}].push_back(node);
    for (const TaskGraph::Reference operand : graph.operandsOf(node)) {
      if (operand.node >= 0) firstRead[operand.node] = std::min(firstRead[operand.node], graph.nodes[node].level);
    }
  }
  for (auto batch = batches.begin(), next = batch; batch != batches.end() && ++next != batches.end(); batch = next) {
    constexpr int longestWait = 2;
    const auto [action, level] = next->first;
    if (action != batch->first.first || level > batch->first.second + longestWait) continue;
    const auto rest = std::span(batch->second).last(batch->second.size() % tasksPerWarp);
    if (std::ranges::any_of(rest, [&, level = level](int node) { return firstRead[node] <= level; })) continue;
    for (const int node : rest) graph.nodes[node].level = level;
    next->second.insert(next->second.begin(), rest.begin(), rest.end());
  }
}

/// Counts, for each level, the slots that no spill can free: a result stays for the level in which it could be spilt,
/// and an operand is there from the level in which it could be filled.
class PinnedSlots {
 public:
  PinnedSlots(const TaskGraph& graph, int capacity) : graph_(graph), capacity_(capacity), levelsOf_(graph.size()) {}

  /// Does nothing and returns false if the node would overfill a level.
  bool tryToAdd(int node, int level) {
    slots_.resize(std::max<std::size_t>(slots_.size(), level + 2));
    added_.clear();
    pin(node, level);
    pin(node, level + 1);
    for (const TaskGraph::Reference operand : graph_.operandsOf(node)) {
      if (operand.node < 0) continue;
      pin(operand.node, level - 1);
      pin(operand.node, level);
    }
    if (*std::max_element(&slots_[level - 1], &slots_[level + 1] + 1) <= capacity_) return true;
    for (const auto& [value, at] : added_) {
      levelsOf_[value].pop_back();
      slots_[at] -= graph_.nodes[value].slots;
    }
    return false;
  }

 private:
  void pin(int value, int level) {
    std::vector<int>& levels = levelsOf_[value];
    if (std::find(levels.rbegin(), levels.rend(), level) != levels.rend()) return;
    levels.push_back(level);
    added_.emplace_back(value, level);
    slots_[level] += graph_.nodes[value].slots;
  }

  const TaskGraph& graph_;
  int capacity_;
  std::vector<int> slots_;
  std::vector<std::vector<int>> levelsOf_;
  std::vector<std::pair<int, int>> added_;
};

}  // namespace

bool assignLevels(TaskGraph& graph, int capacity, double boldness, int tasksPerWarp) {
  const std::vector<int> live = liveSlots(graph);
  constexpr double margin = 0.85;  // filling the warps moves some tasks afterwards
  PinnedSlots pinned(graph, static_cast<int>(margin * capacity));
  double progress = 1;
  int due = 1, last = 0;
  for (int index = inputCount; index < graph.size(); ++index) {
    TaskGraph::Node& node = graph.nodes[index];
    // Where little is free, spills make room, but then the operands need some of it too.
    const int free = capacity - live[index], leastRoom = capacity / 3;
    progress += (free > leastRoom ? node.slots : node.slots + node.loads / 4.) / (boldness * std::max(free, leastRoom));
    // A run of one kernel stays together for as long as a warp lasts.
    if (node.action != graph.nodes[index - 1].action || progress > due + 1.5) due = static_cast<int>(progress);
    node.level = due;
    for (const TaskGraph::Reference operand : graph.operandsOf(index))
      node.level = std::max(node.level, operand.node < 0 ? 0 : graph.nodes[operand.node].level + 1);
    for (; !pinned.tryToAdd(index, node.level); ++node.level) {
      if (node.level > last + 2) return false;
      if (node.level == due) progress = ++due;
    }
    last = std::max(last, node.level);
  }
  fillWarps(graph, tasksPerWarp);
  return true;
}

}  // namespace madbridge
