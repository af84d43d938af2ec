#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "bridge/bridge.h"

namespace madbridge::test {

/// The attached g g > t t~ g directory whose kernels this program is linked with.
std::filesystem::path directory();
std::filesystem::path folder();

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

/// Seeded events of g g > t t~ g, with room for their results.
struct Events {
  Events(const Schedule& schedule, int count);
  /// Some of the events, for Bridge::evaluate.
  EventPage page(int first, int count);
  EventPage page() { return page(0, static_cast<int>(random.size())); }

  std::vector<double> momenta, couplings, random, matrixElements, weights, jamp2, shares;
  std::vector<int> channels, helicities;
};

/// A top of 173 GeV, of the given width.
std::vector<double> parametersFor(const Schedule& schedule, double width = 1.5);

}  // namespace madbridge::test
