#include <algorithm>
#include <limits>
#include <tuple>

#include "bridge/cuda/graph.h"
#include "bridge/slot_allocator.h"

namespace madbridge {
namespace {

/// Knows which values are accessed by one instruction, and which banks those that have been placed are in.
class BankConflicts {
 public:
  using Costs = std::array<int, warpLanes>;

  BankConflicts(const TaskGraph& graph, const std::vector<std::vector<Step>>& levels, int banks)
      : banks_(banks), memberships_(graph.size()) {
    if (banks == 1) return;
    for (const std::vector<Step>& steps : levels) {
      for (const Step& step : steps) {
        for (std::size_t first = 0; first < step.size(); first += banks)
          addAccesses(graph, std::span(step).subspan(first, std::min<std::size_t>(banks, step.size() - first)));
      }
    }
  }

  /// For each bank of the node's first slot, the cycles that it would add.
  Costs costs(int node) const {
    Costs costs{};
    for (const auto& [index, shift] : memberships_[node]) {
      const Access& access = accesses_[index];
      for (int bank = 0; bank < banks_ && access.most > 0; ++bank) {
        const int others = access.counts[(bank + shift) & (banks_ - 1)];
        costs[bank] += access.weight * (others == access.most ? 4 : std::min(others, 1));
      }
    }
    return costs;
  }

  void note(int node, int address) {
    for (const auto& [index, shift] : memberships_[node]) {
      Access& access = accesses_[index];
      access.most = std::max<int>(access.most, ++access.counts[(address + shift) & (banks_ - 1)]);
    }
  }

 private:
  struct Access {
    int weight, most = 0;
    std::array<std::uint8_t, warpLanes> counts{};
  };

  void addAccesses(const TaskGraph& graph, std::span<const int> tasks) {
    const TaskGraph::Node& model = graph.nodes[tasks[0]];
    for (int position = -1; position < model.operandCount; ++position) {
      const int index = static_cast<int>(accesses_.size());
      accesses_.push_back({position < 0 ? model.slots : model.loads / model.operandCount + 1});
      for (const int task : tasks) {
        const auto [node, offset] = position < 0 ? TaskGraph::Reference{task, 0} : graph.operandsOf(task)[position];
        if (node < 0) continue;
        const std::pair membership{index, offset * slotStride};
        // Reading one address twice costs nothing.
        if (memberships_[node].empty() || memberships_[node].back() != membership)
          memberships_[node].push_back(membership);
      }
    }
  }

  int banks_;
  std::vector<Access> accesses_;
  /// For each node, the accesses that it is in, and how far from its first slot.
  std::vector<std::vector<std::pair<int, int>>> memberships_;
};

/// Shared memory is `slotStride` interleaved columns, and a value goes down one of them.
class SharedMemory {
 public:
  SharedMemory(int capacity, int banks) : banks_(banks), columns_(slotStride, SlotAllocator(capacity / slotStride)) {
    columns_[0].allocate(2);  // a zero in either precision
  }

  std::optional<int> allocate(int slots, const BankConflicts::Costs& costs) {
    std::optional<std::tuple<int, int, int>> best;  // the cost, the room to spare and the address
    for (int column = 0; column < slotStride; ++column) {
      const std::optional<SlotAllocator::Run> fit = columns_[column].bestFit(slots);
      if (!fit) continue;
      for (const int row : {fit->start, fit->start + fit->size - slots}) {
        const int address = row * slotStride + column;
        const std::tuple candidate{costs[address & (banks_ - 1)], fit->size, address};
        best = std::min(candidate, best.value_or(candidate));
      }
    }
    if (!best) return std::nullopt;
    const int address = std::get<2>(*best);
    columns_[address % slotStride].take({address / slotStride, slots});
    return address;
  }

  void release(int address, int slots) { columns_[address % slotStride].release({address / slotStride, slots}); }

 private:
  int banks_;
  std::vector<SlotAllocator> columns_;
};

}  // namespace

std::optional<Placement> place(const TaskGraph& graph, const std::vector<std::vector<Step>>& levels, int capacity,
                               int banks, int eventsPerBlock) {
  BankConflicts conflicts(graph, levels, banks);
  SharedMemory shared(capacity, banks);
  // A step's spills lie side by side in main memory, in rows of a slot for each lane.
  SlotAllocator rows(std::numeric_limits<int>::max() / warpLanes / sizeof(double));
  const std::vector<int> lastUses = graph.lastUses();
  std::vector<std::vector<int>> dying(levels.size() + 1);
  Placement placement{std::vector<int>(graph.size())};
  std::vector<int>& addresses = placement.addresses;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    for (const Step& step : levels[level]) {
      const TaskGraph::Node& model = graph.nodes[step[0]];
      if (model.action == Spill) {
        const int row = rows.allocate(model.slots);
        for (int i = 0; i < std::ssize(step); ++i) addresses[step[i]] = row * warpLanes + i * eventsPerBlock;
        const int last = std::ranges::max(step, {}, [&](int node) { return lastUses[node]; });
        dying[lastUses[last]].push_back(last);
        continue;
      }
      for (const int node : std::span(step).first(model.slots == 0 ? 0 : step.size())) {
        const std::optional<int> address = shared.allocate(model.slots, conflicts.costs(node));
        if (!address) return std::nullopt;
        conflicts.note(node, addresses[node] = *address);
        dying[lastUses[node]].push_back(node);
      }
    }
    for (const int node : dying[level]) {
      const int slots = graph.nodes[node].slots;
      graph.nodes[node].action == Spill ? rows.release({addresses[node] / warpLanes, slots})
                                        : shared.release(addresses[node], slots);
    }
  }
  placement.spilledSlots = rows.end() * warpLanes;
  return placement;
}

}  // namespace madbridge
