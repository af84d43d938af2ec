#pragma once

#include "bridge/plan.h"

namespace madbridge {

/// Groups tasks into levels that can run side by side. It follows the schedule's order, which keeps memory small, and
/// runs ahead of it as far as the memory that is free at each point allows.
class Leveller {
 public:
  explicit Leveller(const TaskSelection& selection);

  /// The most slots that are alive when the tasks run one after another.
  int leastSlots() const;
  /// Each task's level, by task index. A level may fill `boldness` times the slots that `capacity` leaves free.
  std::vector<int> levels(int capacity, double boldness, int tasksPerWarp) const;

 private:
  const TaskSelection& selection_;
  /// For each of the selection's tasks, the slots that are alive while it runs.
  std::vector<int> live_;
};

}  // namespace madbridge
