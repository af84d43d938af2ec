#pragma once

#include <map>

#include "compiler/expr/expr.h"

namespace madbridge {

/// Weights by the number of a term.
using TermSum = std::map<int, Number>;

/// Takes out of the sums what at least `leastUses` of them have in common, up to a factor. The terms are numbered below
/// `termCount`. Returns the common parts, which become the terms from `termCount` on and may use earlier parts.
std::vector<TermSum> extractSharedSums(std::vector<TermSum>& sums, int termCount, int leastUses);

}  // namespace madbridge
