#pragma once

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
};

/// The kernels of a directory. Processes share those that are the same.
class KernelSet {
 public:
  int add(Kernel kernel) {
    const auto [entry, added] = indices_.try_emplace({kernel.outputs, kernel.asWritten}, kernels_.size());
    if (added) kernels_.push_back(std::move(kernel));
    return entry->second;
  }
  const std::vector<Kernel>& all() const { return kernels_; }

 private:
  std::vector<Kernel> kernels_;
  std::map<std::pair<std::vector<Expr>, bool>, int> indices_;
};

}  // namespace madbridge
