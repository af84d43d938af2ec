// Where the linker sends MadEvent's calls. The wrappers of DSIGn and SMATRIXn are generated, and go to onDsigN and
// onSmatrix.
#include "SubProcesses/fatal.h"
#include "SubProcesses/pager.h"

namespace madbridge {
namespace {

template <auto paged, class Original, class... Arguments>
auto route(Original* original, Arguments... arguments) {
  return activePager == nullptr ? original(arguments...) : orStop([&] { return (activePager->*paged)(arguments...); });
}

}  // namespace

double onDsigN(const FortranMatrix& matrix, double* momenta, double* weight, int* mode) {
  return activePager == nullptr ? matrix.dsig(momenta, weight, mode)
                                : orStop([&] { return activePager->dsigN(matrix, momenta, weight, mode); });
}

void onSmatrix(const FortranMatrix& matrix, double* momenta, double* answer) {
  activePager == nullptr ? matrix.smatrix(momenta, answer)
                         : orStop([&] { activePager->smatrix(matrix, momenta, answer); });
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void __wrap_x_to_f_arg_(int* dimensions, int* config, int* firstConfig, int* lastConfig, int* invariants,
                        double* weight, double* x, double* momenta) {
  route<&Pager::xToFArg>(
      +[](const PointRequest& request) { request.generate(request.weight); },
      PointRequest{dimensions, config, firstConfig, lastConfig, invariants, weight, x, momenta});
}
Logical __wrap_pass_point_(double* momenta) { return route<&Pager::passPoint>(__real_pass_point_, momenta); }
double __wrap_dsig_(double* momenta, double* weight, int* mode) {
  return route<&Pager::dsig>(__real_dsig_, momenta, weight, mode);
}
Logical __wrap_passcuts_(double* momenta) { return route<&Pager::passCuts>(__real_passcuts_, momenta); }
double __wrap_pdg2pdf_(int* beamType, int* particle, int* beam, double* x, double* scale) {
  return route<&Pager::pdg2pdf>(__real_pdg2pdf_, beamType, particle, beam, x, scale);
}
void __wrap_ranmar_(double* random) { route<&Pager::ranmar>(__real_ranmar_, random); }
float __wrap_xran1_(int* seed) { return route<&Pager::xran1>(__real_xran1_, seed); }
double __wrap_rewgt_(double* momenta) { return route<&Pager::rewgt>(__real_rewgt_, momenta); }
double __wrap_custom_bias_(double* momenta, double* weight, int* process) {
  return route<&Pager::customBias>(__real_custom_bias_, momenta, weight, process);
}
void __wrap_unwgt_(double* momenta, double* weight, int* process) {
  route<&Pager::unwgt>(__real_unwgt_, momenta, weight, process);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace madbridge
