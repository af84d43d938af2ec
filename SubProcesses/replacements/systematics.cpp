// Takes the <mgrwt> block over from write_leshouche, which formats it for every candidate event.
#include <utility>

#include "SubProcesses/commons.h"
#include "SubProcesses/job.h"
#include "SubProcesses/phases.h"
#include "SubProcesses/replacements/events.h"

namespace madbridge {
namespace {

class Systematics {
 public:
  /// write_leshouche looks at the switch next, and then calls write_event.
  void withhold(bool flipped) {
    withheld_ = std::exchange(wanted_, 0);
    flipped_ = flipped;
  }

  void appendTo(DeferredText& event) {
    if (withheld_ == 0) return;
    wanted_ = std::exchange(withheld_, 0);
    event.text("<mgrwt>\n<rscale>").integer(strongVertices_ - emissions_, 3);
    addReals(event, {&scale_, 1});
    event.text("</rscale>\n<asrwt>");
    emissions_ > 0 ? event.integer(emissions_, 3) : event.text("0");
    addReals(event, emissionScales_.first(emissions_));
    event.text("</asrwt>\n");
    for (const int beam : {0, 1}) addBeam(event, beam);
    event.text("<totfact>");
    addReals(event, {&factor_, 1});
    event.text("</totfact>\n</mgrwt>\n");
  }

 private:
  static void addReals(DeferredText& event, std::span<const double> values) {
    for (const double value : values) event.real(value, 15, 8);
  }

  void addBeam(DeferredText& event, int beam) const {
    constexpr int elasticPhoton = 2;
    const int count = std::abs(beamTypes_[beam]) == elasticPhoton ? 0 : densities_[beam];
    // MadEvent does not flip the number of a second beam that has no densities.
    const bool flips = flipped_ && (beam == 0 || count > 0);
    event.text("<pdfrwt beam=\"").integer(flips ? 2 - beam : 1 + beam, 1).text("\">").integer(count, count > 0 ? 3 : 1);
    const std::size_t first = beam * partons_.size() / 2;
    for (const int parton : partons_.subspan(first, count)) event.integer(parton, 9);
    addReals(event, fractions_.subspan(first, count));
    addReals(event, densityScales_.subspan(first, count));
    event.text("</pdfrwt>\n");
  }

  Logical &wanted_ = fortranScalar<Logical>("USE_SYST"), withheld_ = 0;
  bool flipped_ = false;
  const int &strongVertices_ = fortranScalar<int>("N_QCD"), &emissions_ = fortranScalar<int>("N_ALPSEM");
  const double &scale_ = fortranScalar<double>("S_SCALE"), &factor_ = fortranScalar<double>("S_RWFACT");
  const std::span<const int> beamTypes_ = fortranArray<int>("LPP"), densities_ = fortranArray<int>("N_PDFRW"),
                             partons_ = fortranArray<int>("I_PDGPDF");
  const std::span<const double> emissionScales_ = fortranArray<double>("S_QALPS"),
                                fractions_ = fortranArray<double>("S_XPDF"),
                                densityScales_ = fortranArray<double>("S_QPDF");
};

Systematics& systematics() {
  static Systematics block;
  return block;
}

}  // namespace

void appendWithheldSystematics(DeferredText& event) { systematics().appendTo(event); }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void __real_addmothers_(int*, int*, double*, int*, int*, double*, double*, double*, char*, int*, int*, Logical*,
                        std::size_t);

void __wrap_addmothers_(int* flavours, int* labels, double* momenta, int* permutations, int* permutation, double* scale,
                        double* strong, double* electromagnetic, char* comment, int* particles, int* process,
                        Logical* flipped, std::size_t length) {
  __real_addmothers_(flavours, labels, momenta, permutations, permutation, scale, strong, electromagnetic, comment,
                     particles, process, flipped, length);
  // A bias module also has write_leshouche called, and it reads the text.
  if (usesReplacements() && currentPhase.load(std::memory_order_relaxed) == Phase::Unweighting)
    systematics().withhold(*flipped != 0);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace madbridge
