#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace madbridge {

struct SubprocessReport {
  std::string folder, file, process;
  /// Why it stays on its Fortran, with the file and line. Empty if it has kernels.
  std::string obstacle;
};

struct Compilation {
  /// What goes into Source/MadBridge/generated, by relative path.
  std::map<std::filesystem::path, std::string> files;
  std::vector<SubprocessReport> subprocesses;
  /// The names of those that may be used, and for each other a line that says why not.
  std::vector<std::string> replacements{}, keptRoutines{};
  /// For an event of the heaviest ME.
  double mostFlops = 0;
  /// The Fortran that the result depends on.
  std::vector<std::filesystem::path> sources{};
};

/// Reads, optimises and emits all matrix elements in the named P folders of a MadEvent directory. It writes nothing.
/// `defaults` are values of MADBRIDGE_* variables to build in.
Compilation compileDirectory(const std::filesystem::path& directory, int series,
                             const std::vector<std::string>& folders,
                             const std::map<std::string, std::string>& defaults);

}  // namespace madbridge
