#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "SubProcesses/fortran.h"

namespace madbridge {

/// The memory of a variable that madevent.F or the model's list shares, by its name in capitals.
std::span<std::byte> fortranVariable(const std::string& name);

template <class Element>
std::span<Element> fortranArray(const std::string& name) {
  const std::span<std::byte> bytes = fortranVariable(name);
  return {reinterpret_cast<Element*>(bytes.data()), bytes.size() / sizeof(Element)};
}

template <class Element>
Element& fortranScalar(const std::string& name) {
  return fortranArray<Element>(name).front();
}

/// Variables that are saved and restored together.
class StateLayout {
 public:
  explicit StateLayout(std::initializer_list<const char*> names);

  std::size_t bytes() const { return bytes_; }
  void append(std::vector<std::byte>& states) const;
  void restore(const std::vector<std::byte>& states, std::size_t index) const;

 private:
  std::vector<std::span<std::byte>> runs_;
  std::size_t bytes_ = 0;
};

/// The common variables that decide what SMATRIX does, and those that it sets.
struct MatrixCommons {
  std::span<double> jamp2 = fortranArray<double>("JAMP2");
  std::span<char> helicityText = fortranArray<char>("HEL_BUFF");
  std::span<const double> polarisation = fortranArray<double>("POL");
  std::span<const int> spinStates = fortranArray<int>("NB_SPIN_STATE");
  std::span<int> subprocessDiagrams = fortranArray<int>("SUBDIAG");
  std::span<int> diagramOfConfig = fortranArray<int>("MAPCONFIG");
  int& config = fortranScalar<int>("ICONFIG");
  int& mirror = fortranScalar<int>("IMIRROR");
  int& strategy = fortranScalar<int>("SDE_STRAT");
  Logical& multiChannel = fortranScalar<Logical>("MULTI_CHANNEL");
  const double& tmin = fortranScalar<double>("TMIN_FOR_CHANNEL");
  const int& sampledHelicities = fortranScalar<int>("ISUM_HEL");
  const int& pickedHelicity = fortranScalar<int>("HEL_PICKED");
  const double& helicityJacobian = fortranScalar<double>("HEL_JACOBIAN");
  const int filterTries = fortranScalar<int>("TRIES");
  const int incoming = fortranScalar<int>("INCOMING");
  const int legs = static_cast<int>(fortranArray<double>("PMASS").size());
};

}  // namespace madbridge
