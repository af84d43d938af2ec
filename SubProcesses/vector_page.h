#pragma once

#include "SubProcesses/matrix_elements.h"

namespace madbridge {

/// Where one event's inputs are in the arrays of SMATRIXn_MULTI.
struct VectorEvent {
  double* momenta;
  const double *helicityRandom, *colourRandom;
  const int* channel;
  int slot;

  /// Makes it the event of `smatrixArguments`.
  void select() const;
};

/// Serves the loop in SMATRIXn_MULTI, which MadEvent 3.6 and later run if vector_size is above 1. The loop's first
/// call shows where its arrays are, so a page is evaluated then, and the next calls only collect their results.
class VectorPage {
 public:
  VectorPage(int page, int slotsUsed, MatrixElements& matrixElements)
      : page_(page), slotsUsed_(slotsUsed), matrixElements_(matrixElements) {}

  void smatrix(const FortranMatrix& matrix, const VectorEvent& event, double* answer);

 private:
  bool isNext(const FortranMatrix& matrix, const VectorEvent& event) const;
  void evaluateFrom(const FortranMatrix& matrix, const VectorEvent& first);

  int page_, slotsUsed_;
  MatrixElements& matrixElements_;
  const MatrixCommons commons_;
  const Logical& findingHelicities_ = fortranScalar<Logical>("INIT_MODE");
  std::vector<DeferredCall> calls_;
  int firstSlot_ = 0, next_ = 0;
};

/// The job's, or null if it has no vector loop.
extern VectorPage* activeVectorPage;

}  // namespace madbridge
