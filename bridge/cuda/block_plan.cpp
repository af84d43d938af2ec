#include "bridge/cuda/block_plan.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "bridge/cuda/levels.h"
#include "bridge/cuda/steps.h"

namespace madbridge {
namespace {

constexpr int slotsPerLevelInMainMemory = 2048;

/// Up to a warp's worth of one batch's tasks.
struct Step {
  const Plan::Batch* batch;
  int firstTask, tasks;

  /// In instructions, roughly: the step itself, finding its operands, and its arithmetic.
  int cost() const { return 80 + 6 * batch->width + batch->flopsPerTask; }
};

void append(const Step& step, std::uint32_t barriers, int tasksPerWarp, const Plan& plan,
            std::vector<std::uint32_t>& stream) {
  const Plan::Batch& batch = *step.batch;
  const int quads = (batch.width + wordsPerQuad) / wordsPerQuad;
  if (quads > static_cast<int>(stepFieldMask) || batch.kernel >= 0xFFFF)
    throw std::length_error("the directory's kernels are too many, or too wide, for the GPU");
  const std::size_t start = stream.size();
  stream.resize(start + std::size_t{wordsPerQuad} * quads * tasksPerWarp);
  for (int task = 0; task < tasksPerWarp; ++task) {
    const auto word = [&](int i) -> std::uint32_t& {
      return stream[start + std::size_t{wordsPerQuad} * (i / wordsPerQuad * tasksPerWarp + task) + i % wordsPerQuad];
    };
    word(0) = quads | barriers << stepBarriersShift | (task < step.tasks ? batch.kernel + 1 : 0) << stepKernelShift;
    for (int i = 0; i < batch.width && task < step.tasks; ++i)
      word(1 + i) = plan.arguments[batch.firstArgument + (step.firstTask + task) * batch.width + i];
  }
}

/// For each warp, its steps in one level.
using Level = std::vector<std::vector<Step>>;

/// Deals each level's steps to the warps, the longest first and each to the warp with the least to do.
std::vector<Level> dealSteps(const Plan& plan, int eventsPerBlock) {
  const int tasksPerWarp = warpLanes / eventsPerBlock;
  std::vector<Level> levels;
  for (auto batch = plan.batches.begin(); batch != plan.batches.end();) {
    std::vector<Step> steps;
    for (const int level = batch->level; batch != plan.batches.end() && batch->level == level; ++batch) {
      for (int first = 0; first < batch->taskCount; first += tasksPerWarp)
        steps.push_back({&*batch, first, std::min(tasksPerWarp, batch->taskCount - first)});
    }
    std::ranges::stable_sort(steps, std::greater(), &Step::cost);
    Level& level = levels.emplace_back(warpsPerBlock);
    std::vector<long> loads(warpsPerBlock);
    for (const Step& step : steps) {
      const auto idlest = std::ranges::min_element(loads);
      *idlest += step.cost();
      level[idlest - loads.begin()].push_back(step);
    }
  }
  return levels;
}

/// A level takes as long as its busiest warp.
double costPerEvent(const Plan& plan, int eventsPerBlock) {
  const auto load = [](const std::vector<Step>& steps) {
    return std::accumulate(steps.begin(), steps.end(), 0.,
                           [](double sum, const Step& step) { return sum + step.cost(); });
  };
  double cost = 0;
  for (const Level& level : dealSteps(plan, eventsPerBlock)) cost += load(std::ranges::max(level, {}, load));
  return cost / eventsPerBlock;
}

}  // namespace

/// Wider levels mean fewer barriers and fuller warps, but more memory and so fewer events in a block.
Plan BlockPlan::fit(const TaskSelection& selection, std::size_t sharedBytesPerBlock) {
  const Leveller leveller(selection);
  const auto planFor = [&](int events, int capacity, double boldness) {
    return Plan(selection, {static_cast<std::uint32_t>(events * sizeof(double)),
                            leveller.levels(capacity, boldness, warpLanes / events), rowLength / events});
  };
  std::optional<Plan> best;
  double lowestCost = 0;
  for (int events = 1; events <= rowLength; events *= 2) {
    const int capacity = static_cast<int>(sharedBytesPerBlock / sizeof(double)) / events;
    if (capacity <= leveller.leastSlots()) break;
    int fits = 0;
    for (double boldness = 4; boldness > 0.1 && fits < 2; boldness *= 0.85) {
      Plan candidate = planFor(events, capacity, boldness);
      if (candidate.slots > capacity) continue;
      ++fits;
      const double cost = costPerEvent(candidate, events);
      if (best && cost >= lowestCost) continue;
      lowestCost = cost;
      best = std::move(candidate);
      eventsPerBlock = events;
    }
  }
  if (best) return std::move(*best);
  sharedWorkspace = false;
  eventsPerBlock = rowLength;
  return planFor(eventsPerBlock, leveller.leastSlots() + slotsPerLevelInMainMemory, 1);
}

BlockPlan::BlockPlan(const TaskSelection& selection, std::size_t sharedBytesPerBlock)
    : plan(fit(selection, sharedBytesPerBlock)) {
  const std::vector<Level> levels = dealSteps(plan, eventsPerBlock);
  const int tasksPerWarp = warpLanes / eventsPerBlock;
  const Plan::Batch idle{};
  for (int warp = 0; warp < warpsPerBlock; ++warp) {
    streamStarts.push_back(streams.size());
    std::uint32_t barriers = 1;  // the inputs come first
    for (const Level& level : levels) {
      for (const Step& step : level[warp]) append(step, std::exchange(barriers, 0), tasksPerWarp, plan, streams);
      if (barriers == stepFieldMask) append({&idle, 0, 0}, std::exchange(barriers, 0), tasksPerWarp, plan, streams);
      ++barriers;
    }
    streams.resize(streams.size() + std::size_t{wordsPerQuad} * earlyQuads * tasksPerWarp,
                   barriers << stepBarriersShift);
  }
}

}  // namespace madbridge
