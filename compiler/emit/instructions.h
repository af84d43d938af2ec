#pragma once

#include "compiler/optimise/kernel.h"

namespace madbridge {

struct Instruction {
  struct Use {
    int instruction = 0;
    bool negated = false;
  };
  /// A constant, a symbol, or the operation to apply to `uses`.
  Expr node;
  /// uses[0] * uses[1] + uses[2], in place of the node's operation.
  bool fused = false;
  Op op = Op::Constant;
  std::vector<Use> uses{};
};

struct InstructionList {
  /// Operands come before their users.
  std::vector<Instruction> instructions;
  std::vector<Instruction::Use> outputs;
};

/// Turns sums of products into chains of fused multiply-adds, and orders all so that few values are alive at a time.
/// Fusing here, and not in the C++ compiler, makes the rounding the same for every instruction set that has it.
InstructionList selectInstructions(const Kernel& kernel);

}  // namespace madbridge
