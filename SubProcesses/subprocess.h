#pragma once

#include "SubProcesses/commons.h"
#include "bridge/bridge.h"

namespace madbridge {

/// Events of one matrix element and one mirror, and their results.
struct EventBatch {
  explicit EventBatch(std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : momenta(memory),
        couplings(memory),
        random(memory),
        factors(memory),
        channels(memory),
        sampled(memory),
        matrixElements(memory),
        weights(memory),
        jamp2(memory),
        shares(memory),
        helicities(memory) {}

  int mirror = 1;
  bool wantsShares = false;
  std::pmr::vector<double> momenta, couplings, random, factors;
  std::pmr::vector<int> channels, sampled;
  std::pmr::vector<double> matrixElements, weights, jamp2, shares;
  std::pmr::vector<int> helicities;

  int size() const { return static_cast<int>(random.size()); }
  void clearEvents();
};

/// Stands in for one SMATRIX: it sets up a bridge from MadEvent's common blocks, and puts the results there.
class Subprocess {
 public:
  Subprocess(const FortranMatrix& fortran, const Settings& settings, double expectedEvents);

  const FortranMatrix& fortran() const { return fortran_; }
  const Bridge& bridge() const { return bridge_; }
  void expect(double events) { bridge_.expect(events); }
  int flowCount() const { return static_cast<int>(bridge_.schedule().summed.jamp2.size()); }
  /// Where SMATRIX finds the number of its diagram.
  int& channel() const;
  /// The combinations that SMATRIX sums, in its order.
  std::vector<int> summedHelicities(int mirror) const;
  /// What SMATRIX multiplies each combination by, for polarised beams.
  std::vector<double> polarisationFactors() const;

  /// An empty batch, in the memory that the back end works on in place.
  EventBatch makeBatch(int mirror, bool wantsShares) const;
  /// Adds an event, with the couplings, channel and sampled helicity that the common blocks now hold.
  void append(EventBatch& batch, const double* momenta, double random) const;
  void evaluate(EventBatch& batch);

  /// Puts an event's couplings and channel back, for the Fortran to use.
  void restore(const EventBatch& batch, int event) const;
  /// SMATRIX's answer.
  double answer(const EventBatch& batch, int event) const;
  /// Sets HEL_BUFF and JAMP2, or SMATRIX's arguments for the helicity and the colour. A helicity of 0 is none.
  void publish(const EventBatch& batch, int event, int helicity) const;

 private:
  ChannelWeight channelWeight() const;

  const FortranMatrix& fortran_;
  MatrixCommons commons_;
  Bridge bridge_;
  std::vector<std::span<double>> couplings_;
  std::vector<int> recycled_;
  std::vector<std::string> helicityTexts_;
};

bool isRecycled(const FortranMatrix& matrix);
/// Whether SMATRIX computes only the helicity that the phase-space generator has picked.
bool samplesHelicity(const FortranMatrix& matrix, const MatrixCommons& commons);
/// Whether SMATRIX is done with finding good helicities, after so many calls for the present mirror.
bool isWarmedUp(const FortranMatrix& matrix, const MatrixCommons& commons, long calls);

}  // namespace madbridge
