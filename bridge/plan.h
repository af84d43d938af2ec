#pragma once

#include <optional>

#include "bridge/page.h"
#include "bridge/schedule.h"

namespace madbridge {

/// What is asked of a schedule.
struct Request {
  bool sampled = false;
  std::optional<WeightPath> weight;
  bool shares = false;
  bool inFloat = false;
  /// For each helicity, whether it is summed.
  std::vector<bool> helicities;

  auto operator<=>(const Request&) const = default;
};

/// The tasks that a request needs, and where its results are.
class TaskSelection {
 public:
  TaskSelection(const Schedule& schedule, const Request& request);

  const Schedule& schedule() const { return schedule_; }
  /// In an order in which they can run.
  const std::vector<int>& tasks() const { return tasks_; }
  /// Those of `Output`, then each JAMP2, then each share if they are asked for.
  const std::vector<Operand>& outputs() const { return outputs_; }
  bool inFloat() const { return inFloat_; }
  /// The slots that a task fills. Where the working precision is float, a double takes two.
  int slotsOf(const Task& task) const { return task.slots * (inFloat_ && task.storesDouble != 0 ? 2 : 1); }
  int flowCount() const { return static_cast<int>(schedule_.summed.jamp2.size()); }
  double flopsPerEvent() const;

 private:
  const Schedule& schedule_;
  bool inFloat_;
  std::vector<int> tasks_;
  std::vector<Operand> outputs_;
};

/// A selection's tasks with memory assigned. Slots are reused as soon as their values are dead.
struct Plan {
  struct Batch {
    int kernel, taskCount;
    /// Each task has `width` entries in `arguments`: where its result goes, then where its operands are.
    int firstArgument, width;
    int level, flopsPerTask;
  };

  struct Layout {
    /// The distance between slots, in the unit that `arguments` are to be in. Uniforms are given by their index.
    std::uint32_t slotSize = 1;
    /// By task index, a level whose tasks run at the same time. If it is empty, tasks run one after another.
    std::vector<int> levels{};
    /// Memory has this many columns, a power of two, and a value's slots go down one of them. On a GPU a column is a
    /// set of banks, and neighbouring tasks get different ones.
    int columns = 1;
  };

  Plan(const TaskSelection& selection, const Layout& layout);

  std::vector<Batch> batches;
  std::vector<std::uint32_t> arguments;
  /// Slots are numbered row by row. The first double of column 0 must be zero, and no task writes it.
  int slots = 0;
  std::array<InputPlace, inputCount> inputs;
  /// The slots of TaskSelection::outputs().
  std::vector<int> outputs;
  int flowCount = 0;
};

}  // namespace madbridge
