#pragma once

#include <algorithm>
#include <map>

#include "compiler/expr/expr.h"

namespace madbridge {

/// Straight-line code that tasks call. Its operands are runs of slots, then runs of uniforms.
struct Kernel {
  std::string name;
  int slotOperands = 0, uniformOperands = 0;
  /// In terms of Slot(operand, ...) and Uniform(operand, ...), each kind numbered from 0.
  std::vector<Expr> outputs;
  /// The arithmetic must be rounded as written, with no fusing or reordering.
  bool asWritten = false;
  /// For each slot operand, and for the result: whether it is a double where the working precision is float.
  std::vector<bool> readsDouble{};
  bool storesDouble = false;

  /// As in C, one double makes all the arithmetic double.
  bool computesInDouble() const { return readsDouble.empty() || std::ranges::count(readsDouble, true) > 0; }
};

/// The kernels of a directory. Processes share those that are the same.
class KernelSet {
 public:
  int add(Kernel kernel) {
    const auto [entry, added] = indices_.try_emplace(
        {kernel.outputs, kernel.asWritten, kernel.readsDouble, kernel.storesDouble}, kernels_.size());
    if (added) kernels_.push_back(std::move(kernel));
    return entry->second;
  }
  const std::vector<Kernel>& all() const { return kernels_; }

 private:
  std::vector<Kernel> kernels_;
  std::map<std::tuple<std::vector<Expr>, bool, std::vector<bool>, bool>, int> indices_;
};

}  // namespace madbridge
