#pragma once

#include "bridge/plan.h"

namespace madbridge {

/// How a block of GPU threads runs a selection. Working this out needs no GPU. See StepHeader for the streams.
struct BlockPlan {
  BlockPlan(const TaskSelection& selection, std::size_t sharedBytesPerBlock);

  std::size_t workspaceBytes() const { return sizeof(double) * plan.slots * eventsPerBlock; }

  bool sharedWorkspace = true;
  int eventsPerBlock = 0;
  Plan plan;
  std::vector<std::uint32_t> streams, streamStarts;

 private:
  Plan fit(const TaskSelection& selection, std::size_t sharedBytesPerBlock);
};

}  // namespace madbridge
