#pragma once

#include <cmath>
#include <utility>

#include "SubProcesses/comparison.h"
#include "SubProcesses/counters.h"
#include "SubProcesses/subprocess.h"

namespace madbridge {

/// An SMATRIX call that has been put off until its page is full.
struct DeferredCall {
  const FortranMatrix* matrix = nullptr;
  /// Null if the Fortran will compute it.
  EventBatch* batch = nullptr;
  int index = 0;
  /// Whether `random` has been drawn from RANMAR for the choice of helicity.
  bool drewRandom = false;
  double random = 0;
};

struct JobLength {
  int firstEvents, fewestIterations, mostIterations;

  /// Each iteration doubles.
  double leastEvents() const { return firstEvents * (std::exp2(std::min(fewestIterations, mostIterations)) - 1); }
};

/// All the SMATRIX calls of a job: at once in Fortran, or deferred and then from the kernels.
class MatrixElements {
 public:
  MatrixElements(const Settings& settings, const JobLength& length, Counters& counters);

  bool isOnKernels(const FortranMatrix& matrix) { return stateOf(matrix).onKernels; }
  /// Forgets the calls that were deferred.
  void startPage();
  /// Not while SMATRIX learns from its calls, or if what it does is unknown.
  bool canDefer(const FortranMatrix& matrix);
  DeferredCall defer(const FortranMatrix& matrix, const double* momenta);
  void evaluateDeferred();

  /// Does what SMATRIX would. Returns false if that would not have drawn the random number that was drawn for it.
  bool complete(const DeferredCall& call, double* momenta, double* answer);
  void callFortran(const FortranMatrix& matrix, double* momenta, double* answer);

  /// The number that SMATRIX must get in place of a new draw, if there is one.
  std::optional<double> takePresetRandom() { return std::exchange(presetRandom_, std::nullopt); }

 private:
  struct State {
    std::array<long, 2> fortranCalls{};
    bool onKernels = false;
    std::unique_ptr<Subprocess> subprocess;
    /// Where the log has said that it runs.
    std::optional<Backend> backend;
    /// By mirror.
    std::vector<EventBatch> batches;
    long deferred = 0;
    int compared = 0;
    /// The largest ME so far, in the order of the events and so whatever the page size.
    double largest = 0;

    void note(double matrixElement) {
      largest = std::isfinite(matrixElement) ? std::max(largest, std::abs(matrixElement)) : largest;
    }
  };

  State& stateOf(const FortranMatrix& matrix) { return states_[&matrix - fortranMatrices]; }
  int mirrorIndex() const { return groupedSubprocesses && !vectorInterface ? commons_.mirror - 1 : 0; }
  /// Follows a choice of back end, with a line in the log and with new batches.
  void settle(State& state) const;
  /// Lets `auto` choose again, for so many more events in all.
  void expect(double events);
  /// Returns whether SMATRIX took the number.
  bool callFortranWith(double random, const FortranMatrix& matrix, double* momenta, double* answer);
  void compare(const DeferredCall& call, double* momenta, double answer);

  Settings settings_;
  JobLength length_;
  int pageIteration_ = 0;
  Counters& counters_;
  MatrixCommons commons_;
  std::vector<State> states_;
  std::optional<double> presetRandom_;
};

}  // namespace madbridge
