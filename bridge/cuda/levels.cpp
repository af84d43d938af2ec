#include "bridge/cuda/levels.h"

#include <algorithm>
#include <map>

namespace madbridge {

Leveller::Leveller(const TaskSelection& selection) : selection_(selection), live_(selection.tasks().size()) {
  const Schedule& schedule = selection.schedule();
  std::vector<bool> alive(schedule.tasks.size());
  int slots = 0;
  const auto read = [&](Operand operand) {
    if (operand.source < 0 || alive[operand.source] || !std::ranges::binary_search(selection.tasks(), operand.source))
      return;
    alive[operand.source] = true;
    slots += schedule.tasks[operand.source].slots;
  };
  std::ranges::for_each(selection.outputs(), read);
  for (std::size_t position = live_.size(); position-- > 0;) {
    const Task& task = schedule.tasks[selection.tasks()[position]];
    std::ranges::for_each(schedule.operandsOf(task), read);
    live_[position] = slots;
    slots -= alive[selection.tasks()[position]] ? task.slots : 0;
  }
}

int Leveller::leastSlots() const { return live_.empty() ? 0 : std::ranges::max(live_); }

std::vector<int> Leveller::levels(int capacity, double boldness, int tasksPerWarp) const {
  const Schedule& schedule = selection_.schedule();
  std::vector<int> levels(schedule.tasks.size(), -1);
  std::map<std::pair<int, int>, int> batchSizes;  // by level and kernel
  double progress = 0;
  for (std::size_t position = 0; position < live_.size(); ++position) {
    const int index = selection_.tasks()[position];
    const Task& task = schedule.tasks[index];
    progress += task.slots / (boldness * (capacity - live_[position]));
    int ready = 0;
    for (const Operand operand : schedule.operandsOf(task))
      ready = std::max(ready, operand.source < 0 ? 0 : levels[operand.source] + 1);
    // A task rather fills up a warp in a neighbouring level than starts a new one.
    const int due = std::max(ready, static_cast<int>(progress));
    const std::array options{due, due - 1, due + 1};
    const auto* open = std::ranges::find_if(options, [&](int level) {
      return level >= ready && batchSizes[{level, task.kernel}] % tasksPerWarp != 0;
    });
    levels[index] = open == options.end() ? due : *open;
    ++batchSizes[{levels[index], task.kernel}];
  }
  return levels;
}

}  // namespace madbridge
