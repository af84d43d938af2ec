#pragma once

#include <map>
#include <optional>
#include <set>

namespace madbridge {

/// Keeps track of the free runs in a range of slots.
class SlotAllocator {
 public:
  struct Run {
    int start, size;
  };

  explicit SlotAllocator(int capacity) { insert({0, capacity}); }

  /// The smallest free run that is long enough.
  std::optional<Run> bestFit(int size) const;
  /// The slots must be free.
  void take(Run run);
  /// Takes the start of the best fit. Throws if there is none.
  int allocate(int size);
  void release(Run run);
  /// No slot from here on has ever been taken.
  int end() const { return end_; }

 private:
  void insert(Run run);
  Run remove(std::map<int, int>::const_iterator run);

  std::map<int, int> byStart_;
  std::set<std::pair<int, int>> bySize_;
  int end_ = 0;
};

}  // namespace madbridge
