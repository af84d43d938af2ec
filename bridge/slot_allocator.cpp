#include "bridge/slot_allocator.h"

#include <stdexcept>

namespace madbridge {

void SlotAllocator::insert(Run run) {
  if (run.size == 0) return;
  byStart_.emplace(run.start, run.size);
  bySize_.emplace(run.size, run.start);
}

SlotAllocator::Run SlotAllocator::remove(std::map<int, int>::const_iterator run) {
  const Run removed{run->first, run->second};
  bySize_.erase({removed.size, removed.start});
  byStart_.erase(run);
  return removed;
}

std::optional<SlotAllocator::Run> SlotAllocator::bestFit(int size) const {
  const auto fit = bySize_.lower_bound({size, 0});
  return fit == bySize_.end() ? std::nullopt : std::optional(Run{fit->second, fit->first});
}

void SlotAllocator::take(Run run) {
  const Run around = remove(std::prev(byStart_.upper_bound(run.start)));
  insert({around.start, run.start - around.start});
  insert({run.start + run.size, around.start + around.size - run.start - run.size});
  end_ = std::max(end_, run.start + run.size);
}

int SlotAllocator::allocate(int size) {
  const std::optional<Run> fit = bestFit(size);
  if (!fit) throw std::length_error("the process needs more than 4 GB of working memory");
  take({fit->start, size});
  return fit->start;
}

void SlotAllocator::release(Run run) {
  if (const auto after = byStart_.find(run.start + run.size); after != byStart_.end()) run.size += remove(after).size;
  if (auto before = byStart_.lower_bound(run.start); before != byStart_.begin()) {
    if (--before; before->first + before->second == run.start) {
      const Run joined = remove(before);
      run = {joined.start, joined.size + run.size};
    }
  }
  insert(run);
}

}  // namespace madbridge
