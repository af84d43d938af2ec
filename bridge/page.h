#pragma once

#include <cstdint>

/// Plain data that the code for each instruction set, and for the GPU, shares with the rest.
namespace madbridge {

/// A page of events as a back end sees it. In each array, the numbers of one event are together.
struct EnginePage {
  int count = 0;
  /// By `Input`. The channel's entry is unused, since channels are integers.
  const double* inputs[6] = {};
  const int* channels = nullptr;

  double* matrixElements = nullptr;
  double* weights = nullptr;
  int* choices = nullptr;
  std::uint8_t* flags = nullptr;
  double* jamp2 = nullptr;
  double* shares = nullptr;
};

/// The bits of EnginePage::flags.
enum EventFlag : std::uint8_t { ImpreciseWeight = 1, CouplingMismatch = 2 };

/// The results that every plan has, in their order.
enum Output : int { MatrixElementOutput, WeightOutput, ChoiceOutput, ImpreciseOutput, MismatchOutput, FirstFlowOutput };

constexpr int channelInput = 2;

/// An input that no task reads has no slots.
struct InputPlace {
  int firstSlot = 0, slots = 0;
};

}  // namespace madbridge
