#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace madbridge {

enum class Backend : std::uint8_t { Auto, Cpu, Avx512, Avx2, Sse4, Scalar, Cuda, Fortran, Off };

std::string_view nameOf(Backend backend);
/// The number of events that a back end handles in step. A page is a multiple of it.
int widthOf(Backend backend);
/// The instruction sets that this processor runs, the widest first.
std::vector<Backend> cpuBackends();

/// The MADBRIDGE_* variables.
struct Settings {
  Backend backend = Backend::Auto;
  int page = 0;
  int threads = 1;
  std::optional<int> device;
  bool compare = false;
  bool inFloat = false;

  using Lookup = std::function<std::optional<std::string>(const std::string& variable)>;
  /// Throws std::invalid_argument, naming the variable, for a value that is not allowed.
  static Settings read(const Lookup& lookup);
};

/// The variable's value in the environment, unless it is unset or blank.
std::optional<std::string> fromEnvironment(const std::string& variable);

}  // namespace madbridge
