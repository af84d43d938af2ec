#pragma once

#include "compiler/optimise/current_tasks.h"

namespace madbridge {

/// Computes channel weights: the share that the event's own channel has in a sum over all channels.
class ChannelTasks {
 public:
  ChannelTasks(const std::vector<Channel>& channels, TaskBuilder& builder) : channels_(channels), builder_(builder) {}

  /// A diagram's squared amplitude summed over all helicities, Tr(rho_A rho_B), then the size of what cancelled in it.
  Value traceOfDensities(Pairing pairing, double factor, CurrentTasks& currents);

  /// The weight, from each channel's real term. Terms from densities give a second component, which says if the
  /// weight is imprecise.
  Value share(const std::vector<Value>& terms);
  /// The terms that the caller supplies, alone or times others.
  std::vector<Value> suppliedFactors() const;
  std::vector<Value> timesSuppliedFactors(const std::vector<Value>& terms);
  /// Nothing if some channel's get_channel_cut could not be read.
  std::optional<std::vector<Value>> propagatorTerms(int legs);

 private:
  /// The sum of J J^dagger over a current's states.
  Value density(CurrentId current, CurrentTasks& currents);
  Value product(const std::vector<Value>& factors);
  Value evaluate(Expr factor, int legs);

  const std::vector<Channel>& channels_;
  TaskBuilder& builder_;
  std::map<CurrentId, Value> densities_;
  std::map<Expr, Value> factors_;
};

}  // namespace madbridge
