#include "SubProcesses/vector_page.h"

#include <algorithm>

namespace madbridge {

VectorPage* activeVectorPage = nullptr;

void VectorEvent::select() const {
  smatrixArguments.helicityRandom = *helicityRandom;
  smatrixArguments.colourRandom = *colourRandom;
  smatrixArguments.channel = *channel;
  smatrixArguments.slot = slot;
}

/// An edited loop may change an event just before its call.
bool VectorPage::isNext(const FortranMatrix& matrix, const VectorEvent& event) const {
  if (next_ == std::ssize(calls_) || event.slot != firstSlot_ + next_) return false;
  const DeferredCall& call = calls_[next_];
  const int width = 4 * commons_.legs;
  return call.matrix == &matrix && call.random == *event.helicityRandom &&
         call.batch->channels[next_] == *event.channel &&
         std::equal(event.momenta, event.momenta + width, &call.batch->momenta[next_ * width]);
}

void VectorPage::evaluateFrom(const FortranMatrix& matrix, const VectorEvent& first) {
  calls_.clear();
  next_ = 0;
  firstSlot_ = first.slot;
  if (findingHelicities_ != 0 || !madbridge_grids_are_settled(false) || !matrixElements_.isOnKernels(matrix) ||
      !matrixElements_.canDefer(matrix))
    return;
  matrixElements_.startPage();
  for (int i = 0; i < std::min(page_, slotsUsed_ - first.slot + 1); ++i) {
    const VectorEvent event{first.momenta + 4 * commons_.legs * i, first.helicityRandom + i, first.colourRandom + i,
                            first.channel + i, first.slot + i};
    event.select();
    calls_.push_back(matrixElements_.defer(matrix, event.momenta));
  }
  matrixElements_.evaluateDeferred();
  first.select();
}

void VectorPage::smatrix(const FortranMatrix& matrix, const VectorEvent& event, double* answer) {
  if (!isNext(matrix, event)) evaluateFrom(matrix, event);
  if (calls_.empty()) return matrixElements_.callFortran(matrix, event.momenta, answer);
  matrixElements_.complete(calls_[next_++], event.momenta, answer);
}

}  // namespace madbridge
