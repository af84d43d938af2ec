#include "bridge/cuda/block_plan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <utility>

#include "bridge/cuda/gpus.h"
#include "bridge/cuda/graph.h"

namespace madbridge {
namespace {

constexpr int bankRowBytes = 128;

/// One way to share out a multiprocessor.
struct Shape {
  int warps, events;
  /// In slots, for one event.
  int pitch, banks;

  int tasksPerWarp() const { return warpLanes / events; }
};

struct Layout {
  TaskGraph graph;
  std::vector<std::vector<Step>> levels;
};

/// The shares of the memory that may be alive, to be tried in turn. The rest is lost between values.
constexpr std::array occupancies{0.88, 0.8, 0.7, 0.5};

std::optional<Layout> layOut(const TaskGraph& tasks, const Shape& shape, double occupancy) {
  const int capacity = static_cast<int>(occupancy * shape.pitch);
  for (const double boldness : {1.4, 0.7, 0.2, 0.02}) {
    TaskGraph graph = tasks;
    if (!assignLevels(graph, capacity, boldness, shape.tasksPerWarp()) || !insertSpills(graph, capacity)) continue;
    std::vector<std::vector<Step>> levels = formSteps(graph, shape.tasksPerWarp());
    return Layout{std::move(graph), std::move(levels)};
  }
  return std::nullopt;
}

/// In cycles, for a warp that has the multiprocessor to itself.
int latencyOf(const TaskGraph::Node& node) {
  constexpr int anyStep = 200, mainMemory = 500;
  return anyStep + (node.action == Fill ? mainMemory : 0) + 4 * (node.operandCount + node.loads + node.slots) +
         2 * node.flops;
}

/// For each warp, its steps. The longest step goes first, and each to the warp with the least to do.
std::vector<std::vector<const Step*>> deal(const TaskGraph& graph, const std::vector<Step>& steps, int warps) {
  const auto latency = [&](const Step* step) { return latencyOf(graph.nodes[step->front()]); };
  std::vector<const Step*> sorted;
  sorted.reserve(steps.size());
  for (const Step& step : steps) sorted.push_back(&step);
  std::ranges::stable_sort(sorted, std::greater(), latency);
  std::vector<std::vector<const Step*>> hands(warps);
  std::vector<int> loads(warps);
  for (const Step* step : sorted) {
    const auto idlest = std::ranges::min_element(loads);
    *idlest += latency(step);
    hands[idlest - loads.begin()].push_back(step);
  }
  return hands;
}

/// A level takes the time of its busiest warp, or that of the memory pipeline if that is busier.
double cyclesPerPass(const Layout& layout, const Shape& shape) {
  const double conflicts = 1 + 0.15 * std::log2(shape.banks);
  constexpr double costOfCopying = 2.5;
  double cycles = 0;
  for (const std::vector<Step>& steps : std::span(layout.levels).subspan(1)) {
    double memory = 0, latency = 0, longest = 0;
    for (const Step& step : steps) {
      const TaskGraph::Node& node = layout.graph.nodes[step[0]];
      const double accesses = (node.loads + node.slots) * (node.action < FirstKernel ? costOfCopying : 1);
      memory += accesses * conflicts * std::ceil(static_cast<double>(step.size()) / shape.banks) + node.operandCount;
      latency += latencyOf(node);
      longest = std::max<double>(longest, latencyOf(node));
    }
    cycles += std::hypot(memory, std::max(longest, latency / shape.warps));
  }
  return cycles;
}

/// The shapes that fit, the fastest first.
std::multimap<double, Shape> rankShapes(const TaskGraph& graph, const GpuLimits& limits, int slotBytes, int page) {
  std::multimap<double, Shape> ranked;
  for (int events = 1; events <= warpLanes; events *= 2) {
    const int allBanks = bankRowBytes / slotBytes, banks = std::max(1, allBanks / events);
    const int pitch = (limits.sharedBytesPerBlock / slotBytes / events - banks) / allBanks * allBanks +
                      banks;  // so events share no bank
    const Shape shape{limits.warps, events, pitch, banks};
    const std::optional<Layout> layout = layOut(graph, shape, occupancies[0]);
    constexpr double mostWithCopies = 1.2;
    if (!layout || (events > 1 && layout->graph.size() > mostWithCopies * graph.size())) break;
    ranked.emplace(
        std::ceil(page / static_cast<double>(limits.multiprocessors * events)) * cyclesPerPass(*layout, shape), shape);
  }
  return ranked;
}

class StreamWriter {
 public:
  StreamWriter(const TaskGraph& graph, const Placement& placement, int slotBytes, int tasksPerWarp,
               std::vector<std::uint32_t>& stream)
      : graph_(graph), placement_(placement), slotBytes_(slotBytes), tasksPerWarp_(tasksPerWarp), stream_(stream) {}

  void append(const Step& step) {
    const TaskGraph::Node model = step.empty() ? TaskGraph::Node{} : graph_.nodes[step[0]];
    const int quads = (1 + model.operandCount + wordsPerQuad) / wordsPerQuad;
    if (quads > static_cast<int>(stepFieldMask) || model.action > 0xFFFF)
      throw std::length_error("the directory's kernels are too many, or too wide, for the GPU");
    const std::size_t start = stream_.size();
    stream_.resize(start + std::size_t{wordsPerQuad} * quads * tasksPerWarp_, quads | std::exchange(barriers_, 0)
                                                                                          << stepBarriersShift);
    for (int task = 0; task < std::ssize(step); ++task) {
      const auto word = [&](int i) -> std::uint32_t& {
        return stream_[start + std::size_t{wordsPerQuad} * (i / wordsPerQuad * tasksPerWarp_ + task) +
                       i % wordsPerQuad];
      };
      word(0) |= static_cast<std::uint32_t>(model.action) << stepActionShift;
      word(1) = argument({step[task], 0});
      for (int i = 0; i < model.operandCount; ++i) word(2 + i) = argument(graph_.operandsOf(step[task])[i]);
    }
  }

  void endLevel() {
    if (barriers_ == stepFieldMask) append({});
    ++barriers_;
  }

  void endStream() {
    stream_.resize(stream_.size() + std::size_t{wordsPerQuad} * earlyQuads * tasksPerWarp_, std::exchange(barriers_, 0)
                                                                                                << stepBarriersShift);
  }

 private:
  std::uint32_t argument(TaskGraph::Reference reference) const {
    return reference.node < 0 ? reference.offset : placement_.slotOf(reference) * slotBytes_;
  }

  const TaskGraph& graph_;
  const Placement& placement_;
  int slotBytes_, tasksPerWarp_;
  std::vector<std::uint32_t>& stream_;
  std::uint32_t barriers_ = 0;
};

void fill(BlockPlan& plan, const TaskSelection& selection, const Shape& shape, const Layout& layout,
          const Placement& placement, int slotBytes) {
  plan.eventsPerBlock = shape.events;
  plan.warps = shape.warps;
  plan.eventPitch = shape.pitch;
  plan.spilledSlots = placement.spilledSlots;
  for (int input = 0; input < inputCount; ++input)
    plan.inputs[input] = {placement.addresses[input], selection.inputWidth(input)};
  for (const TaskGraph::Reference output : layout.graph.outputs) plan.outputs.push_back(placement.slotOf(output));
  std::vector<std::vector<std::vector<const Step*>>> hands;
  for (const std::vector<Step>& steps : std::span(layout.levels).subspan(1))
    hands.push_back(deal(layout.graph, steps, plan.warps));
  StreamWriter writer(layout.graph, placement, slotBytes, shape.tasksPerWarp(), plan.streams);
  for (int warp = 0; warp < plan.warps; ++warp) {
    plan.streamStarts.push_back(plan.streams.size());
    writer.endLevel();  // the inputs come first
    for (const auto& level : hands) {
      for (const Step* step : level[warp]) writer.append(*step);
      writer.endLevel();
    }
    writer.endStream();
  }
}

}  // namespace

BlockPlan::BlockPlan(const TaskSelection& selection, const GpuLimits& limits, int page) {
  const int slotBytes = static_cast<int>(sizeof(double)) / selection.slotsPerDouble();
  const TaskGraph graph(selection);
  for (const auto& [cycles, shape] : rankShapes(graph, limits, slotBytes, page)) {
    for (const double occupancy : occupancies) {
      const std::optional<Layout> layout = layOut(graph, shape, occupancy);
      if (!layout) continue;
      const std::optional<Placement> placement =
          place(layout->graph, layout->levels, shape.pitch, shape.banks, shape.events);
      if (!placement) continue;
      fill(*this, selection, shape, *layout, *placement, slotBytes);
      return;
    }
  }
  throw GpuUnusable("one step of " + selection.schedule().name + " needs more shared memory than the GPU has");
}

}  // namespace madbridge
