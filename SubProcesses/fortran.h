#pragma once

/// MadEvent's routines as gfortran names them. With the linker's --wrap=f, other files' calls of f go to __wrap_f, and
/// __real_f is the original. This header stays free of the C++ library, since it is compiled for each P folder.
namespace madbridge {

using Logical = int;
using DsigRoutine = double(double* momenta, double* weight, int* mode);
using SmatrixRoutine = void(double* momenta, double* answer);

/// One matrix element of the P folder.
struct FortranMatrix {
  /// The N of SMATRIXN. A 0 ends the list.
  int number;
  /// Whether SMATRIX is a version whose random draws and warm-up are known.
  bool knownSmatrix;
  unsigned polarisedBeams;
  DsigRoutine* dsig;
  SmatrixRoutine* smatrix;
  /// MATRIX, whose arguments depend on helicity recycling. Null if the file has none.
  void (*matrix)();
};

extern const FortranMatrix fortranMatrices[];
/// Without groups, the folder has one matrix element, and DSIG calls it directly.
extern const bool groupedSubprocesses;
/// For each ME that is linked with helicity recycling: its number, a count, and that many entries of NHEL. A 0 ends it.
extern const int recycledHelicities[];

double onDsigN(const FortranMatrix& matrix, double* momenta, double* weight, int* mode);
void onSmatrix(const FortranMatrix& matrix, double* momenta, double* answer);

}  // namespace madbridge

#define MADBRIDGE_WRAP_SMATRIX(suffix, index)                                  \
  extern "C" madbridge::SmatrixRoutine __real_smatrix##suffix##_;              \
  extern "C" madbridge::DsigRoutine __real_dsig##suffix##_;                    \
  extern "C" __attribute__((weak)) void matrix##suffix##_();                   \
  extern "C" void __wrap_smatrix##suffix##_(double* momenta, double* answer) { \
    madbridge::onSmatrix(madbridge::fortranMatrices[index], momenta, answer);  \
  }

#define MADBRIDGE_WRAP_DSIG(suffix, index)                                               \
  extern "C" double __wrap_dsig##suffix##_(double* momenta, double* weight, int* mode) { \
    return madbridge::onDsigN(madbridge::fortranMatrices[index], momenta, weight, mode); \
  }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void __real_sample_full_(int* dimensions, int* calls, int* mostIterations, int* fewestIterations,
                         madbridge::DsigRoutine* dsig, int* invariants, int* configs);
void __real_x_to_f_arg_(int* dimensions, int* config, int* firstConfig, int* lastConfig, int* invariants,
                        double* weight, double* x, double* momenta);
madbridge::DsigRoutine __real_dsig_;
madbridge::Logical __real_pass_point_(double* momenta);
madbridge::Logical __real_passcuts_(double* momenta);
double __real_pdg2pdf_(int* beamType, int* particle, int* beam, double* x, double* scale);
double __real_rewgt_(double* momenta);
double __real_custom_bias_(double* momenta, double* weight, int* process);
void __real_unwgt_(double* momenta, double* weight, int* process);
void __real_ranmar_(double* random);
float __real_xran1_(int* seed);
double get_channel_cut_(const double* momenta, const int* configuration);
void update_as_param_();
void ntuple_(double* random, double* lowest, double* highest, int* dimension, int* configuration);
/// NTRY for each mirror, then GOODHEL for each. Without groups there is one mirror.
extern int block_goodhel_[];

void madbridge_share_madevent();
void madbridge_share_model();
bool madbridge_grids_are_settled(bool grouped);
void madbridge_flush_log();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
