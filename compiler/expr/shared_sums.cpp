#include "compiler/expr/shared_sums.h"

#include <algorithm>
#include <utility>

namespace madbridge {
namespace {

/// first + ratio * second
struct TermPair {
  int first, second;
  double ratioRe, ratioIm;
  auto operator<=>(const TermPair&) const = default;
};

/// The pairs that enough sums have, the commonest first, each with those sums.
std::vector<std::pair<TermPair, std::vector<TermSum*>>> commonPairs(std::vector<TermSum>& sums, int leastUses) {
  std::map<int, int> uses;
  for (const TermSum& sum : sums) {
    for (const auto& [term, weight] : sum) ++uses[term];
  }
  std::map<TermPair, std::vector<TermSum*>> users;
  for (TermSum& sum : sums) {
    std::vector<std::pair<int, Number>> common;
    std::ranges::copy_if(sum, std::back_inserter(common),
                         [&](const auto& term) { return uses[term.first] >= leastUses; });
    for (auto a = common.begin(); a != common.end(); ++a) {
      for (auto b = a + 1; b != common.end(); ++b) {
        const Number ratio = b->second / a->second;
        users[{a->first, b->first, ratio.real(), ratio.imag()}].push_back(&sum);
      }
    }
  }
  std::erase_if(users, [&](const auto& entry) { return std::ssize(entry.second) < leastUses; });
  std::vector<std::pair<TermPair, std::vector<TermSum*>>> pairs(users.begin(), users.end());
  std::ranges::stable_sort(pairs, std::greater(), [](const auto& entry) { return entry.second.size(); });
  return pairs;
}

/// A part that only one other part uses goes back into it, and is left empty.
void joinChains(std::vector<TermSum>& parts, const std::vector<TermSum>& sums, int termCount) {
  std::map<int, int> uses;
  for (const std::vector<TermSum>* list : {&sums, &std::as_const(parts)}) {
    for (const TermSum& sum : *list) {
      for (const auto& [term, weight] : sum) ++uses[term];
    }
  }
  for (TermSum& part : parts) {
    for (const auto& [term, weight] : TermSum(part)) {
      if (term < termCount || uses[term] > 1) continue;
      part.erase(term);
      for (const auto& [inner, factor] : std::exchange(parts[term - termCount], {})) part[inner] += weight * factor;
    }
  }
}

}  // namespace

std::vector<TermSum> extractSharedSums(std::vector<TermSum>& sums, int termCount, int leastUses) {
  std::vector<TermSum> parts;
  for (auto pairs = commonPairs(sums, leastUses); !pairs.empty(); pairs = commonPairs(sums, leastUses)) {
    const std::size_t most = pairs.front().second.size();
    for (const auto& entry : pairs) {
      const TermPair& pair = entry.first;
      const auto hasPair = [&](const TermSum* sum) { return sum->contains(pair.first) && sum->contains(pair.second); };
      if (entry.second.size() < most || !std::ranges::all_of(entry.second, hasPair)) continue;
      for (TermSum* sum : entry.second) {
        (*sum)[termCount + static_cast<int>(parts.size())] = sum->extract(pair.first).mapped();
        sum->erase(pair.second);
      }
      parts.push_back({{pair.first, 1}, {pair.second, {pair.ratioRe, pair.ratioIm}}});
    }
  }
  joinChains(parts, sums, termCount);
  return parts;
}

}  // namespace madbridge
