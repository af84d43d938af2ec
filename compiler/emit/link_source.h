#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

/// The sources that tie a directory's kernels to its Fortran.
namespace madbridge {

struct LinkedMatrix {
  /// The N of SMATRIXN. Empty when subprocesses are not grouped.
  std::string suffix;
  /// Empty if SMATRIX is of no known version.
  std::optional<unsigned> polarisedBeams;
  /// Empty if the ME stays on its Fortran.
  std::string schedule;

  std::string number() const { return suffix.empty() ? "1" : suffix; }
  std::string scheduleFile() const { return "matrix" + suffix + ".schedule"; }
};

/// Defines what bridge/linked.h declares.
std::string schedulesSource(const std::vector<LinkedMatrix>& matrices,
                            const std::map<std::string, std::string>& defaults);
/// Defines what SubProcesses/fortran.h declares.
std::string matricesSource(const std::vector<LinkedMatrix>& matrices, int series);
/// The linker's options that send MadEvent's calls to the pager.
std::string wrapOptions(const std::vector<LinkedMatrix>& matrices);
/// Fortran that shares the named masses, widths and couplings with C++.
std::string modelSource(const std::set<std::string>& variables, int series);
/// The same for the variables that a param card sets, by block and indices, as Cards/ident_card.dat lists them.
std::string cardSource(const std::string& identCard, int series);

}  // namespace madbridge
