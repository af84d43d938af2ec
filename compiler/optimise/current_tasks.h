#pragma once

#include "compiler/optimise/currents.h"
#include "compiler/optimise/legs.h"

namespace madbridge {

/// The index of a state for each leg.
using StateChoice = std::vector<int>;

/// Computes currents. A current of k legs is computed once for each combination of those legs' states, and serves all
/// states of the other legs.
class CurrentTasks {
 public:
  CurrentTasks(const Process& process, const FormCatalogue& forms, const CurrentTable& table,
               std::vector<LegStates> legs, TaskBuilder& builder)
      : process_(process), forms_(forms), table_(table), legs_(std::move(legs)), builder_(builder) {}

  const std::vector<LegStates>& legs() const { return legs_; }
  LegSet legsOf(CurrentId id) const { return table_[id].legs; }
  std::vector<Value> states(CurrentId id);
  /// Computes with it the states that differ in `fastLegs` alone, so that a kernel's calls come in runs.
  Value state(CurrentId id, const StateChoice& choice, LegSet fastLegs);
  /// Makes later calls compute the currents of more than `legs` legs again, so that they need not stay in memory.
  void forgetLargerThan(int legs);

  /// All ways to change the states of some legs, with the first of those legs changing fastest.
  std::vector<StateChoice> combinations(const std::vector<int>& legs, const StateChoice& start) const;

 private:
  Value momentum(LegSet legs);
  Value scalars(const Current& current);
  Value compute(const Current& current, const Value& scalars, const StateChoice& choice);
  std::optional<Value>& entry(CurrentId id, const StateChoice& choice);

  const Process& process_;
  const FormCatalogue& forms_;
  const CurrentTable& table_;
  std::vector<LegStates> legs_;
  TaskBuilder& builder_;
  std::unordered_map<CurrentId, std::vector<std::optional<Value>>> states_;
};

}  // namespace madbridge
