#pragma once

#include <ostream>

#include "SubProcesses/comparison.h"
#include "SubProcesses/probe/points.h"
#include "SubProcesses/subprocess.h"

/// The program behind `madbridge check` and `madbridge bench`. It is MadEvent up to where a job would start to
/// integrate, so it has the directory's cards and the Fortran that a job links.
namespace madbridge {

/// One matrix element, on each back end that is to be tried.
class Probe {
 public:
  Probe(const FortranMatrix& matrix, const Settings& settings);

  /// These write the members of a JSON object.
  void check(int points, std::ostream& json);
  void bench(double seconds, std::ostream& json);
  void describe(std::ostream& json) const;

 private:
  struct Outcome;

  Subprocess& reference() const { return *backends_.front(); }
  const Precision& precision() const { return settings_.inFloat ? floatPrecision : doublePrecision; }
  /// Random couplings and channels go with the points.
  EventBatch makeBatch(int count, bool hard);
  void callSmatrix(const EventBatch& batch, int event, double* momenta, double* answer);
  std::vector<double> fortranShares(double* momenta);
  Observables fortranObservables(const EventBatch& batch, int event, double* momenta);
  void compare(EventBatch batch, std::vector<Outcome>& outcomes);

  const FortranMatrix& matrix_;
  Settings settings_;
  MatrixCommons commons_;
  PointGenerator points_;
  std::vector<std::unique_ptr<Subprocess>> backends_;
};

}  // namespace madbridge
