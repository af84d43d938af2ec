// Where the linker sends MadEvent's calls. The wrappers of DSIGn and SMATRIXn are generated, and go to onDsigN and
// onSmatrix.
#include "SubProcesses/fatal.h"
#include "SubProcesses/pager.h"
#include "SubProcesses/replacements/events.h"
#include "SubProcesses/vector_page.h"

namespace madbridge {
namespace {

template <auto paged, class Original, class... Arguments>
auto route(Phase phase, Original original, Arguments... arguments) {
  if (activePager == nullptr) return during(phase, original, arguments...);
  return during(Phase::Paging, [&] { return orStop([&] { return (activePager->*paged)(arguments...); }); });
}

void storeEvents(const auto& store) {
  const InPhase phase(Phase::Output);
  store();
  if (&finishEventFile != nullptr) orStop(finishEventFile);
}

}  // namespace

SmatrixArguments smatrixArguments;

double onDsigN(const FortranMatrix& matrix, double* momenta, double* weight, int* mode) {
  return route<&Pager::dsigN>(
      Phase::Other, [&](auto, auto... arguments) { return matrix.dsig(arguments...); }, std::cref(matrix), momenta,
      weight, mode);
}

void onSmatrix(const FortranMatrix& matrix, double* momenta, double* answer) {
  route<&Pager::smatrix>(
      Phase::Other, [&](auto, auto... arguments) { matrix.smatrix(arguments...); }, std::cref(matrix), momenta, answer);
}

void onVectorSmatrix(const FortranMatrix& matrix, double* momenta, const double* helicityRandom,
                     const double* colourRandom, const int* channel, const int* slot, double* answer, int* helicity,
                     int* colour) {
  const VectorEvent event{momenta, helicityRandom, colourRandom, channel, *slot};
  event.select();
  smatrixArguments.helicity = *helicity;
  smatrixArguments.colour = *colour;
  if (activeVectorPage == nullptr) {
    onSmatrix(matrix, momenta, answer);
  } else {
    during(Phase::Paging, [&] { orStop([&] { activeVectorPage->smatrix(matrix, event, answer); }); });
  }
  *helicity = smatrixArguments.helicity;
  *colour = smatrixArguments.colour;
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void __wrap_x_to_f_arg_(int* dimensions, int* config, int* firstConfig, int* lastConfig, int* invariants,
                        double* weight, double* x, double* momenta) {
  route<&Pager::xToFArg>(
      Phase::PhaseSpace, [](const PointRequest& request) { request.generate(request.weight); },
      PointRequest{dimensions, config, firstConfig, lastConfig, invariants, weight, x, momenta});
}
Logical __wrap_pass_point_(double* momenta) {
  return route<&Pager::passPoint>(Phase::Cuts, __real_pass_point_, momenta);
}
double __wrap_dsig_(double* momenta, double* weight, int* mode) {
  return route<&Pager::dsig>(Phase::Other, __real_dsig_, momenta, weight, mode);
}
Logical __wrap_passcuts_(double* momenta, int* slotsUsed) {
  return route<&Pager::passCuts>(Phase::Cuts, __real_passcuts_, momenta, slotsUsed);
}
double __wrap_pdg2pdf_(int* beamType, int* particle, int* beam, double* x, double* scale) {
  return route<&Pager::pdg2pdf>(Phase::Pdfs, __real_pdg2pdf_, beamType, particle, beam, x, scale);
}
void __wrap_ranmar_(double* random) { route<&Pager::ranmar>(Phase::Other, __real_ranmar_, random); }
float __wrap_xran1_(int* seed) { return route<&Pager::xran1>(Phase::Unweighting, __real_xran1_, seed); }
double __wrap_rewgt_(double* momenta, int* slot) {
  return route<&Pager::rewgt>(Phase::Scales, __real_rewgt_, momenta, slot);
}
double __wrap_custom_bias_(double* momenta, double* weight, int* process, int* slot) {
  return route<&Pager::customBias>(Phase::Scales, __real_custom_bias_, momenta, weight, process, slot);
}
void __wrap_unwgt_(double* momenta, double* weight, int* process, int* helicity, int* colour, int* slot) {
  route<&Pager::unwgt>(Phase::Unweighting, __real_unwgt_, momenta, weight, process, helicity, colour, slot);
}

void __wrap_update_as_param_(int* slot) { during(Phase::Scales, __real_update_as_param_, slot); }
void __wrap_update_scale_coupling_(double* momenta, double* weight) {
  during(Phase::Cuts, __real_update_scale_coupling_, momenta, weight);
}
void __wrap_update_scale_coupling_vec_(double* momenta, double* weights, double* scales, int* slotsUsed) {
  during(Phase::Cuts, __real_update_scale_coupling_vec_, momenta, weights, scales, slotsUsed);
}
void __wrap_store_events_(double* largestWeight, Logical* toCrossSection) {
  storeEvents([&] { __real_store_events_(largestWeight, toCrossSection); });
}
void __wrap_clear_events_() { storeEvents(__real_clear_events_); }

/// JAMP2 is a local variable from 3.6 on, and this is where it shows.
void __wrap_select_color_(double* random, double* jamp2, int* configuration, int* process, int* colour, int* slot) {
  static const std::span<double> copy = fortranArray<double>("JAMP2");
  std::copy_n(jamp2, static_cast<int>(jamp2[0]) + 1, copy.begin());
  __real_select_color_(random, jamp2, configuration, process, colour, slot);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace madbridge
