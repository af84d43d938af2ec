#include "compiler/optimise/optimise.h"

#include <algorithm>
#include <set>

#include "compiler/optimise/amplitude_tasks.h"
#include "compiler/optimise/channel_tasks.h"
#include "compiler/optimise/choice_tasks.h"
#include "compiler/optimise/colour_tasks.h"
#include "compiler/optimise/couplings.h"

namespace madbridge {
namespace {

/// With fewer legs, turning linear polarisations into helicities costs more than real currents save.
constexpr int fewestLegsForLinearStates = 5;

/// With fewer legs, all currents fit in the first-level cache.
constexpr int fewestLegsToRecompute = 6;

/// A process as dot products of currents.
struct Factorised {
  CurrentTable currents;
  std::vector<PairingSum> flows;
  /// For each channel, the sums whose squares make its AMP2.
  std::vector<std::vector<PairingSum>> channels;
  ColourBasis colour;
};

Factorised factorise(const Process& process, FormCatalogue& forms) {
  Factorised result;
  const std::vector<PairingSum> amplitudes = cutAmplitudes(process, forms, result.currents);
  const auto pairingsOf = [&](const std::vector<AmplitudeSum>& sums) {
    std::vector<PairingSum> converted(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
      for (const auto& [amplitude, coefficient] : sums[i]) {
        for (const auto& [pairing, factor] : amplitudes[amplitude])
          accumulate(converted[i], pairing, coefficient * factor);
      }
    }
    return converted;
  };
  result.flows = mergeCurrents(pairingsOf(process.flows), result.currents);
  for (const Channel& channel : process.channels) result.channels.push_back(pairingsOf(channel.amplitudes));
  result.colour = blockDiagonalise(process.colourMatrix);
  return result;
}

/// Lays out the tasks for one way of treating helicities, in an order that keeps few values alive.
class ResultBuilder {
 public:
  ResultBuilder(const Process& process, const Factorised& factorised, CurrentTasks currents, TaskBuilder& builder)
      : process_(process),
        factorised_(factorised),
        builder_(builder),
        currents_(std::move(currents)),
        amplitudes_(currents_, builder),
        channels_(process.channels, builder) {}

  int positions() const { return amplitudes_.groupCount() * amplitudes_.groupSize(); }
  int positionOf(const StateChoice& choice) const { return amplitudes_.positionOf(choice); }
  /// The groups of helicities in which some channel's diagram is not zero by its structure.
  std::vector<int> positionsWithDiagrams() const {
    std::vector<int> positions;
    for (const int group : groupsWithDiagrams_) {
      for (int i = 0; i < amplitudes_.groupSize(); ++i) positions.push_back(group * amplitudes_.groupSize() + i);
    }
    return positions;
  }

  /// Helicity h is at helicityPositions[h]. The uniforms hold a switch for each position and a weight for each
  /// helicity. `scale` has the factors for JAMP2 and for the ME.
  Results build(const std::vector<int>& helicityPositions, int switches, int weights, const Value& scale) {
    switches_ = switches;
    Results results;
    computeWeights(computeCurrentsAndTraces(), results);
    if (mostLegsKept() < std::ssize(process_.legs)) currents_.forgetLargerThan(mostLegsKept());
    const std::vector<Value> byPosition = computeColour(scale.slice(0), results);
    std::vector<Value> byHelicity;
    byHelicity.reserve(helicityPositions.size());
    for (const int position : helicityPositions) byHelicity.push_back(byPosition[position]);
    chooseHelicity(byHelicity, scale.slice(1), weights, builder_, results);
    return results;
  }

 private:
  static bool isOneDiagram(const std::vector<PairingSum>& channel) {
    return channel.size() == 1 && channel[0].size() == 1;
  }
  bool usesDensities() const { return positions() > 1; }

  /// Currents with more legs take the most memory, and serve the fewest helicities. They are computed when needed.
  int mostLegsKept() const {
    const int legs = static_cast<int>(process_.legs.size());
    return legs < fewestLegsToRecompute ? legs : legs / 2;
  }

  /// Goes through the cuts once, for flows and channels together, since their currents share many products.
  /// Returns the AMP2 of the channels that density matrices serve.
  std::map<std::size_t, Value> computeCurrentsAndTraces() {
    struct Needs {
      std::set<CurrentId> currents;
      std::vector<std::size_t> channels;
    };
    std::map<std::pair<int, LegSet>, Needs> cuts;
    const auto needsOf = [&](Pairing pairing) -> Needs& {
      const LegSet legs = currents_.legsOf(pairing.second);
      return cuts[{legCount(legs), legs}];
    };
    for (const PairingSum& flow : factorised_.flows) {
      for (const auto& [pairing, weight] : flow) needsOf(pairing).currents.insert({pairing.first, pairing.second});
    }
    for (std::size_t i = 0; i < factorised_.channels.size() && usesDensities(); ++i) {
      if (isOneDiagram(factorised_.channels[i]))
        needsOf(factorised_.channels[i][0].begin()->first).channels.push_back(i);
    }
    const double linearNorm =
        std::ldexp(1, static_cast<int>(std::ranges::count_if(currents_.legs(), &LegStates::linear)));
    std::map<std::size_t, Value> traces;
    for (const auto& [cut, needs] : cuts) {
      for (const CurrentId id : needs.currents) {
        if (legCount(currents_.legsOf(id)) <= mostLegsKept()) currents_.states(id);
      }
      for (const std::size_t i : needs.channels) {
        const auto& [pairing, weight] = *factorised_.channels[i][0].begin();
        traces[i] = channels_.traceOfDensities(pairing, linearNorm * std::norm(weight), currents_);
      }
    }
    return traces;
  }

  Value amp2(const std::vector<PairingSum>& channel) {
    std::vector<Weighted> parts;
    for (PairingSum sum : channel) {
      if (sum.empty()) continue;
      const Number leading = sum.begin()->second;
      for (auto& [pairing, weight] : sum) weight /= leading;
      const DotSums alone({sum});
      for (int group = 0; group < amplitudes_.groupCount(); ++group) {
        const AmplitudeTasks::Tiles tiles = amplitudes_.inHelicities(amplitudes_.sumsOfDots(alone, {0}, group)[0]);
        parts.push_back({amplitudes_.switchedProduct(tiles, tiles, switches_ + group * amplitudes_.groupSize()),
                         std::norm(leading)});
        if (!parts.back().value.isZero()) groupsWithDiagrams_.insert(group);
      }
    }
    return builder_.sum(std::move(parts));
  }

  void computeWeights(const std::map<std::size_t, Value>& traces, Results& results) {
    const auto set = [&](WeightPath path, const std::vector<Value>& terms) {
      Value share = channels_.share(terms);
      results.weights[static_cast<int>(path)] = share.operand();
      return share;
    };
    std::vector<Value> exact;
    for (const auto& channel : factorised_.channels) exact.push_back(amp2(channel));
    set(WeightPath::Amplitudes, exact);
    set(WeightPath::ScaledAmplitudes, channels_.timesSuppliedFactors(exact));
    set(WeightPath::Factors, channels_.suppliedFactors());
    if (const auto terms = channels_.propagatorTerms(static_cast<int>(process_.legs.size())))
      set(WeightPath::Propagators, *terms);
    if (!usesDensities()) return;
    std::vector<Value> fast = exact;
    for (const auto& [channel, trace] : traces) fast[channel] = trace;
    results.imprecise = set(WeightPath::Densities, fast).operand(1);
  }

  /// Adds a group's terms to JAMP2, each as soon as its flows are known.
  std::vector<AmplitudeTasks::Tiles> computeFlows(const DotSums& sums, int group,
                                                  std::vector<std::vector<Weighted>>& jamp2) {
    std::vector<AmplitudeTasks::Tiles> flows(factorised_.flows.size());
    const auto addProducts = [&](int flow) {
      for (std::size_t index = 0; index < jamp2.size(); ++index) {
        for (const auto& [left, right, weight] : process_.jamp2[index]) {
          if ((left != flow && right != flow) || flows[left].empty() || flows[right].empty()) continue;
          jamp2[index].push_back(
              {amplitudes_.switchedProduct(flows[left], flows[right], switches_ + group * amplitudes_.groupSize()),
               weight});
        }
      }
    };
    for (const std::vector<int>& cluster : sums.clusters) {
      std::vector<AmplitudeTasks::Tiles> linear = amplitudes_.sumsOfDots(sums, cluster, group);
      for (std::size_t i = 0; i < cluster.size(); ++i) {
        flows[cluster[i]] = amplitudes_.inHelicities(std::move(linear[i]));
        addProducts(cluster[i]);
      }
    }
    return flows;
  }

  /// Sets JAMP2, and returns the colour sum at each position.
  std::vector<Value> computeColour(const Value& scale, Results& results) {
    const DotSums sums(factorised_.flows);
    std::vector<std::vector<Weighted>> jamp2(process_.jamp2.size());
    std::vector<Value> colourSums;
    for (int group = 0; group < amplitudes_.groupCount(); ++group) {
      const int switches = switches_ + group * amplitudes_.groupSize();
      const std::vector<AmplitudeTasks::Tiles> flows = computeFlows(sums, group, jamp2);
      for (int i = 0; i < amplitudes_.groupSize(); ++i) {
        std::vector<Value> values;
        values.reserve(flows.size());
        for (const AmplitudeTasks::Tiles& tiles : flows) values.push_back(amplitudes_.at(tiles, i));
        colourSums.push_back(colourSum(factorised_.colour, values, {switches + i, 1}, builder_));
      }
    }
    std::vector<Value> totals;
    totals.reserve(jamp2.size());
    for (std::vector<Weighted>& parts : jamp2) totals.push_back(builder_.sum(std::move(parts)).slice(0));
    for (const Value& total : totals) {
      results.jamp2.push_back(
          builder_.call({"product", {total, scale}}, [](const auto& in) { return Wave{in[0][0] * in[1][0]}; })
              .operand());
    }
    return colourSums;
  }

  const Process& process_;
  const Factorised& factorised_;
  TaskBuilder& builder_;
  CurrentTasks currents_;
  AmplitudeTasks amplitudes_;
  ChannelTasks channels_;
  int switches_ = 0;
  std::set<int> groupsWithDiagrams_;
};

StateChoice statesOf(const std::vector<int>& helicities, const Process& process) {
  StateChoice choice;
  for (const ExternalLeg& leg : process.legs) {
    choice.push_back(
        static_cast<int>(std::ranges::find(leg.helicities, helicities[choice.size()]) - leg.helicities.begin()));
  }
  return choice;
}

}  // namespace

Schedule optimise(Process process, FormCatalogue& forms, KernelSet& kernels) {
  const FactoredCouplings couplings = factorCouplings(process);
  const Factorised factorised = factorise(process, forms);
  const int legs = static_cast<int>(process.legs.size()), helicities = static_cast<int>(process.helicities.size());
  double combinations = 1;
  for (const ExternalLeg& leg : process.legs) combinations *= static_cast<double>(leg.helicities.size());
  if (combinations > 4. * helicities)
    throw std::domain_error("NHEL leaves out most combinations of the legs' helicities");

  Schedule schedule;
  schedule.name = process.name;
  schedule.legs = legs;
  for (const Channel& channel : process.channels) {
    schedule.diagrams.push_back(channel.diagram);
    schedule.configurations.push_back(channel.configuration);
  }
  TaskBuilder builder(schedule, kernels);
  schedule.toleratedCancellationAt = builder.reserveUniforms(1);
  schedule.couplingMismatch =
      builder.call({"coupling_check"}, [&](const auto&) { return Wave{select(couplings.mismatch, 1, 0)}; }).operand();
  const Value magnified = magnification(legs, builder);
  const Value scale = builder.call({"scale", {magnified}}, [&](const std::vector<Wave>& in) {
    const Expr factor = in[0].empty() ? couplings.scale : couplings.scale * in[0][1].re;
    return Wave{factor, factor * (1. / process.divisor)};
  });
  const auto builderFor = [&](const std::function<LegStates(int)>& statesOfLeg) {
    std::vector<LegStates> states;
    states.reserve(legs);
    for (int leg = 0; leg < legs; ++leg) states.push_back(statesOfLeg(leg));
    return ResultBuilder(process, factorised, {process, forms, factorised.currents, std::move(states), builder},
                         builder);
  };

  ResultBuilder summed = builderFor([&](int leg) {
    return summedLeg(process.legs[leg], leg, legs >= fewestLegsForLinearStates, magnified, builder);
  });
  const int switches = builder.reserveUniforms(summed.positions()), weights = builder.reserveUniforms(helicities);
  std::vector<int> positions;
  for (const std::vector<int>& combination : process.helicities) {
    schedule.helicities.insert(schedule.helicities.end(), combination.begin(), combination.end());
    schedule.helicityWeightAt.push_back(weights + static_cast<int>(positions.size()));
    positions.push_back(summed.positionOf(statesOf(combination, process)));
    schedule.helicitySwitchAt.push_back(switches + positions.back());
  }
  schedule.summed = summed.build(positions, switches, weights, scale);
  for (const int position : summed.positionsWithDiagrams()) schedule.densitySwitches.push_back(switches + position);

  const int one = builder.constants({1});
  schedule.sampled = builderFor([&](int leg) {
                       return sampledLeg(process.legs[leg], leg, magnified, builder);
                     }).build({0}, one, one, scale);
  return schedule;
}

}  // namespace madbridge
