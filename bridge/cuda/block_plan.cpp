#include "bridge/cuda/block_plan.h"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <cstdio>

#include "bridge/cuda/steps.h"

namespace madbridge {
namespace {

constexpr int warpLanes = 32;
/// Doubles in shared memory collide if their addresses are equal modulo this.
constexpr int memoryBanks = 16;
int knob(const char* n, int d) { return getenv(n) ? atoi(getenv(n)) : d; }

/// Up to a warp's worth of one batch's tasks.
struct Step {
  const Plan::Batch* batch;
  int firstTask, tasks;

  int cost() const { return 60 + batch->flopsPerTask; }
};

void append(const Step& step, const Plan& plan, std::vector<std::uint32_t>& stream) {
  const Plan::Batch& batch = *step.batch;
  if (batch.kernel >= static_cast<int>(StepHeader::end)) throw std::length_error("the directory has more than 65,000 kernels");
  stream.push_back(StepHeader::make(batch.kernel, step.tasks));
  for (int argument = 0; argument < batch.width; ++argument) {
    for (int task = step.firstTask; task < step.firstTask + step.tasks; ++task) {
      stream.push_back(plan.arguments[batch.firstArgument + task * batch.width + argument]);
    }
  }
}

/// Deals each level's steps to the warps, the longest first and each to the warp with the least to do.
std::vector<std::vector<std::uint32_t>> dealSteps(const Plan& plan, int tasksPerWarp, int warps) {
  std::vector<std::vector<std::uint32_t>> streams(warps);
  for (auto batch = plan.batches.begin(); batch != plan.batches.end();) {
    std::vector<Step> steps;
    for (const int level = batch->level; batch != plan.batches.end() && batch->level == level; ++batch) {
      for (int first = 0; first < batch->taskCount; first += tasksPerWarp) steps.push_back({&*batch, first, std::min(tasksPerWarp, batch->taskCount - first)});
    }
    std::ranges::stable_sort(steps, std::greater(), &Step::cost);
    std::vector<long> loads(warps);
    for (const Step& step : steps) {
      const auto idlest = std::ranges::min_element(loads);
      *idlest += step.cost();
      append(step, plan, streams[idlest - loads.begin()]);
    }
    for (auto& stream : streams) stream.push_back(StepHeader::barrier);
  }
  return streams;
}

/// An estimate of a block's time for one event: each level takes as long as its steps need on all warps.
double timePerEvent(const Plan& plan, int events, int warps) {
  double time = 0;
  for (auto batch = plan.batches.begin(); batch != plan.batches.end();) {
    double total = 0, longest = 0;
    for (const int level = batch->level; batch != plan.batches.end() && batch->level == level; ++batch) {
      const int cost = Step{&*batch, 0, 0}.cost(), steps = (batch->taskCount * events + warpLanes - 1) / warpLanes;
      total += cost * steps;
      longest = std::max<double>(longest, cost);
    }
    time += total / warps + longest / 2;
  }
  return time / events;
}

}  // namespace

/// Wider levels mean fewer barriers and fuller warps, but more memory and so fewer events in a block.
Plan BlockPlan::fit(const TaskSelection& selection, std::size_t sharedBytesPerBlock) {
  warps = knob("MB_WARPS", mostThreadsPerBlock / warpLanes);
  const int capacity = static_cast<int>(knob("MB_SHARED", sharedBytesPerBlock) / sizeof(double));
  std::optional<Plan> best;
  double bestTime = 0;
  for (int slotsPerLevel = 8192; slotsPerLevel >= 256; slotsPerLevel /= 2) {
    if (knob("MB_LEVEL", slotsPerLevel) != slotsPerLevel) continue;
    Plan candidate(selection, {1, 1, slotsPerLevel, knob("MB_ODD", 1) != 0});
    const int padded = (candidate.slots + memoryBanks - 1) / memoryBanks * memoryBanks;
    const int events = std::min(warpLanes, static_cast<int>(std::bit_floor<unsigned>(capacity / (padded + memoryBanks))));
    if (events == 0 && candidate.slots > 2 * capacity) break;
    if (events == 0 || (best && timePerEvent(candidate, events, warps) >= bestTime)) continue;
    bestTime = timePerEvent(candidate, events, warps);
    best = std::move(candidate);
    eventsPerBlock = events;
    pitch = padded + std::max(1, memoryBanks / events);
  }
  if (best) return std::move(*best);
  sharedWorkspace = false;
  eventsPerBlock = interleavedEvents;
  Plan inMainMemory(selection, {interleavedEvents, 1, knob("MB_LEVEL", 8192), false});
  pitch = inMainMemory.slots;
  return inMainMemory;
}

BlockPlan::BlockPlan(const TaskSelection& selection, std::size_t sharedBytesPerBlock) : plan(fit(selection, sharedBytesPerBlock)) {
  for (const auto& stream : dealSteps(plan, warpLanes / eventsPerBlock, warps)) {
    streamStarts.push_back(streams.size());
    streams.insert(streams.end(), stream.begin(), stream.end());
    streams.push_back(StepHeader::end);
  }
  constexpr int prefetchedWords = 256;
  streams.resize(streams.size() + prefetchedWords);
  if (knob("MB_SHOW", 0)) fprintf(stderr, "shared %d events %d pitch %d levels %d batches %zu words %zu\n", sharedWorkspace, eventsPerBlock, pitch, plan.batches.back().level, plan.batches.size(), streams.size());
}

}  // namespace madbridge
