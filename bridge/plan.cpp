#include "bridge/plan.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>

namespace madbridge {
namespace {

static_assert(channelInput == static_cast<int>(Input::Channel) && std::size(EnginePage{}.inputs) == inputCount);

/// Best fit, joining free neighbours.
class SlotAllocator {
 public:
  int allocate(int size) {
    used_ += size;
    const auto fit = bySize_.lower_bound({size, 0});
    if (fit == bySize_.end()) return (end_ += size) - size;
    const auto [available, start] = *fit;
    remove(start, available);
    if (available > size) insert(start + size, available - size);
    return start;
  }

  void release(int start, int size) {
    used_ -= size;
    if (const auto after = byStart_.find(start + size); after != byStart_.end()) {
      size += after->second;
      remove(after->first, after->second);
    }
    if (auto before = byStart_.lower_bound(start); before != byStart_.begin()) {
      if (const auto [first, length] = *--before; first + length == start) {
        remove(first, length);
        start = first;
        size += length;
      }
    }
    insert(start, size);
  }

  int end() const { return end_; }
  int used() const { return used_; }

 private:
  void insert(int start, int size) {
    byStart_.emplace(start, size);
    bySize_.emplace(size, start);
  }
  void remove(int start, int size) {
    bySize_.erase({size, start});
    byStart_.erase(start);
  }

  std::map<int, int> byStart_;
  std::set<std::pair<int, int>> bySize_;
  int end_ = 0, used_ = 0;
};

/// Modulo the base, it differs between neighbours, and also between numbers that are a power of two apart.
int digitSum(int number, int base) {
  int sum = 0;
  for (; number > 0 && base > 1; number /= base) sum += number % base;
  return sum;
}

}  // namespace

TaskSelection::TaskSelection(const Schedule& schedule, const Request& request) : schedule_(schedule), inFloat_(request.inFloat) {
  const Results& results = request.sampled ? schedule.sampled : schedule.summed;
  outputs_ = {results.matrixElement, request.weight ? results.weights[static_cast<int>(*request.weight)] : Operand{},
              request.sampled ? Operand{} : results.choice,
              request.weight == WeightPath::Densities ? results.imprecise : Operand{}, schedule.couplingMismatch, request.inFloat ? results.tooSmallForFloat : Operand{}};
  outputs_.insert(outputs_.end(), results.jamp2.begin(), results.jamp2.end());
  if (request.shares) outputs_.insert(outputs_.end(), results.shares.begin(), results.shares.end());

  std::vector<char> switchedOn(schedule.uniforms.size()), needed(schedule.tasks.size());
  for (std::size_t h = 0; h < request.helicities.size(); ++h)
    switchedOn[schedule.helicitySwitchAt[h]] = static_cast<char>(request.helicities[h]);
  const auto need = [&](Operand operand) {
    if (operand.source >= 0) needed[operand.source] = 1;
  };
  std::ranges::for_each(outputs_, need);
  for (int index = static_cast<int>(needed.size()) - 1; index >= 0; --index) {
    if (needed[index] == 0) continue;
    const Task& task = schedule.tasks[index];
    const auto guard = std::span(switchedOn).subspan(task.guard.begin, task.guard.count);
    if (!request.sampled && !guard.empty() && std::ranges::find(guard, 1) == guard.end()) continue;
    tasks_.push_back(index);
    std::ranges::for_each(schedule.operandsOf(task), need);
  }
  std::ranges::reverse(tasks_);
}

double TaskSelection::flopsPerEvent() const {
  return std::accumulate(tasks_.begin(), tasks_.end(), 0.,
                         [&](double sum, int index) { return sum + schedule_.tasks[index].flops; });
}

Plan::Plan(const TaskSelection& selection, const Layout& layout) : flowCount(selection.flowCount()) {
  const Schedule& schedule = selection.schedule();
  const std::vector<int>& levels = layout.levels;
  std::vector<int> order = selection.tasks();
  if (!levels.empty())
    std::ranges::stable_sort(order, {}, [&](int i) { return std::pair(levels[i], schedule.tasks[i].kernel); });

  // A guarded task that does not run has one slot, so its readers all get slot 0.
  std::vector<int> firstSlots(schedule.tasks.size()), readers(schedule.tasks.size());
  const auto countReader = [&](Operand operand) {
    if (operand.source >= 0) ++readers[operand.source];
    for (int i = 0; i < inputCount; ++i) {
      if (operand.source == Operand::sourceOf(static_cast<Input>(i)))
        inputs[i].slots = schedule.inputSlots(static_cast<Input>(i));
    }
  };
  for (const int index : order) std::ranges::for_each(schedule.operandsOf(schedule.tasks[index]), countReader);
  std::ranges::for_each(selection.outputs(), countReader);
  std::vector<SlotAllocator> memory(layout.columns);
  const auto allocate = [&](int column, int size) { return memory[column].allocate(size) * layout.columns + column; };
  const int slotsPerDouble = selection.inFloat() ? 2 : 1;
  allocate(0, slotsPerDouble);
  for (int i = 0; i < inputCount; ++i) inputs[i].firstSlot = allocate(i % layout.columns, inputs[i].slots * slotsPerDouble);
  const auto slotOf = [&](Operand operand) {
    if (operand.source == Operand::absent) return 0;
    return operand.offset * (schedule.isDouble(operand) ? slotsPerDouble : 1) * layout.columns + (operand.source >= 0
                                                  ? firstSlots[operand.source]
                                                  : inputs[Operand::sourceOf(Input{}) - operand.source].firstSlot);
  };

  std::vector<int> dead;
  int level = 0, firstColumn = 0;
  for (const int index : order) {
    const Task& task = schedule.tasks[index];
    if (levels.empty() || levels[index] != level) {
      for (const int finished : dead) {
        memory[firstSlots[finished] % layout.columns].release(firstSlots[finished] / layout.columns,
                                                              selection.slotsOf(schedule.tasks[finished]));
      }
      dead.clear();
      level = levels.empty() ? 0 : levels[index];
    }
    if (batches.empty() || batches.back().kernel != task.kernel || batches.back().level != level) {
      batches.push_back({task.kernel, 0, static_cast<int>(arguments.size()), 1 + task.operandCount, level, task.flops});
    }
    if (batches.back().taskCount++ == 0)
      firstColumn = static_cast<int>(std::ranges::min_element(memory, {}, &SlotAllocator::used) - memory.begin());
    firstSlots[index] =
        allocate((firstColumn + digitSum(batches.back().taskCount - 1, layout.columns)) % layout.columns, selection.slotsOf(task));
    arguments.push_back(firstSlots[index] * layout.slotSize);
    for (const Operand operand : schedule.operandsOf(task)) {
      arguments.push_back(operand.source == Operand::uniforms ? operand.offset
                                                              : slotOf(operand) * layout.slotSize);
      if (operand.source >= 0 && --readers[operand.source] == 0 && firstSlots[operand.source] != 0)
        dead.push_back(operand.source);
    }
  }
  for (const SlotAllocator& column : memory) slots = std::max(slots, column.end() * layout.columns);
  if (static_cast<std::uint64_t>(slots) * layout.slotSize > std::numeric_limits<std::uint32_t>::max()) {
    throw std::length_error("the process needs more than 4 GB of working memory");
  }
  for (const Operand output : selection.outputs()) outputs.push_back(slotOf(output));
}

}  // namespace madbridge
