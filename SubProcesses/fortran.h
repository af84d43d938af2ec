#pragma once

/// MadEvent's routines as gfortran names them. With the linker's --wrap=f, other files' calls of f go to __wrap_f, and
/// __real_f is the original. This header stays free of the C++ library, since it is compiled for each P folder.
///
/// Routines are declared with the arguments that they have from MadEvent 3.6 on. Those of 3.5 never look at the last
/// few.
namespace madbridge {

using Logical = int;
using DsigRoutine = double(double* momenta, double* weight, int* mode);
using SmatrixRoutine = void(double* momenta, double* answer);
using VectorSmatrixRoutine = void(double* momenta, double* helicityRandom, double* colourRandom, int* channel,
                                  int* slot, double* answer, int* helicity, int* colour);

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
/// MadEvent 3.6 or later.
extern const bool vectorInterface;
/// For each ME that is linked with helicity recycling: its number, a count, and that many entries of NHEL. A 0 ends it.
extern const int recycledHelicities[];

/// What SMATRIX of the vector interface has as arguments, and that of 3.5 draws or finds in common blocks.
struct SmatrixArguments {
  double helicityRandom = 0, colourRandom = 0;
  /// The slot is IVEC, the event's place in MadEvent's arrays.
  int channel = 0, slot = 1, helicity = 0, colour = 0;
};
extern SmatrixArguments smatrixArguments;

double onDsigN(const FortranMatrix& matrix, double* momenta, double* weight, int* mode);
void onSmatrix(const FortranMatrix& matrix, double* momenta, double* answer);
void onVectorSmatrix(const FortranMatrix& matrix, double* momenta, const double* helicityRandom,
                     const double* colourRandom, const int* channel, const int* slot, double* answer, int* helicity,
                     int* colour);

template <VectorSmatrixRoutine* smatrix>
void withSmatrixArguments(double* momenta, double* answer) {
  SmatrixArguments& the = smatrixArguments;
  smatrix(momenta, &the.helicityRandom, &the.colourRandom, &the.channel, &the.slot, answer, &the.helicity, &the.colour);
}

}  // namespace madbridge

#define MADBRIDGE_DECLARE_MATRIX(suffix)                    \
  extern "C" madbridge::DsigRoutine __real_dsig##suffix##_; \
  extern "C" __attribute__((weak)) void matrix##suffix##_();

#define MADBRIDGE_WRAP_SMATRIX(suffix, index)                                  \
  extern "C" madbridge::SmatrixRoutine __real_smatrix##suffix##_;              \
  extern "C" void __wrap_smatrix##suffix##_(double* momenta, double* answer) { \
    madbridge::onSmatrix(madbridge::fortranMatrices[index], momenta, answer);  \
  }

#define MADBRIDGE_WRAP_VECTOR_SMATRIX(suffix, index)                                                               \
  extern "C" madbridge::VectorSmatrixRoutine __real_smatrix##suffix##_;                                            \
  extern "C" void __wrap_smatrix##suffix##_(double* momenta, double* helicityRandom, double* colourRandom,         \
                                            int* channel, int* slot, double* answer, int* helicity, int* colour) { \
    madbridge::onVectorSmatrix(madbridge::fortranMatrices[index], momenta, helicityRandom, colourRandom, channel,  \
                               slot, answer, helicity, colour);                                                    \
  }

#define MADBRIDGE_WRAP_DSIG(suffix, index)                                               \
  extern "C" double __wrap_dsig##suffix##_(double* momenta, double* weight, int* mode) { \
    return madbridge::onDsigN(madbridge::fortranMatrices[index], momenta, weight, mode); \
  }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void __real_sample_full_(int* dimensions, int* calls, int* mostIterations, int* fewestIterations,
                         madbridge::DsigRoutine* dsig, int* invariants, int* configs, int* slotsUsed);
void __real_x_to_f_arg_(int* dimensions, int* config, int* firstConfig, int* lastConfig, int* invariants,
                        double* weight, double* x, double* momenta);
madbridge::DsigRoutine __real_dsig_;
madbridge::Logical __real_pass_point_(double* momenta);
madbridge::Logical __real_passcuts_(double* momenta, int* slotsUsed);
double __real_pdg2pdf_(int* beamType, int* particle, int* beam, double* x, double* scale);
double __real_rewgt_(double* momenta, int* slot);
double __real_custom_bias_(double* momenta, double* weight, int* process, int* slot);
void __real_unwgt_(double* momenta, double* weight, int* process, int* helicity, int* colour, int* slot);
void __real_update_as_param_(int* slot);
void __real_store_events_(double* largestWeight, madbridge::Logical* toCrossSection);
void __real_clear_events_();
void __real_ranmar_(double* random);
float __real_xran1_(int* seed);
double get_channel_cut_(const double* momenta, const int* configuration);
void ntuple_(double* random, double* lowest, double* highest, int* dimension, int* configuration);
/// NTRY for each mirror, then GOODHEL for each. Without groups there is one mirror, and with the vector interface there
/// are MEs in their place.
extern int block_goodhel_[];

// Only the vector interface has these.
__attribute__((weak)) void __real_select_color_(double* random, double* jamp2, int* configuration, int* process,
                                                int* colour, int* slot);
__attribute__((weak)) void __real_update_scale_coupling_(double* momenta, double* weight);
__attribute__((weak)) void __real_update_scale_coupling_vec_(double* momenta, double* weights, double* scales,
                                                             int* slotsUsed);
extern __attribute__((weak)) int vec_igraph_[];

bool madbridge_grids_are_settled(bool grouped);
void madbridge_close_unit(int unit, char* name, int length);
void madbridge_flush_log();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
