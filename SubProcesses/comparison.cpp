#include "SubProcesses/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace madbridge {
namespace {

/// The kernels may take a propagator's momentum from the other side of a diagram, so a point's failure to conserve
/// momentum counts as rounding too.
double relativeUncertainty(std::span<const double> momenta, int incoming, double epsilon) {
  std::array<double, 4> balance{};
  for (int i = 0; i < std::ssize(momenta); ++i) balance[i % 4] += i / 4 < incoming ? momenta[i] : -momenta[i];
  double uncertainty = 0;
  for (const double excess : balance) uncertainty = std::max(uncertainty, std::abs(excess / momenta[0]));
  return std::max(2 * epsilon, std::min(uncertainty, 1e-10));
}

}  // namespace

double deviation(std::span<const double> values, std::span<const double> reference) {
  double difference = 0, size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i] - reference[i])) return std::numeric_limits<double>::infinity();
    difference = std::max(difference, std::abs(values[i] - reference[i]));
    size = std::max(size, std::abs(reference[i]));
  }
  return difference == 0 ? 0 : difference / size;
}

bool agrees(const Observables& bridge, const Observables& reference, std::span<const double> momenta, int incoming,
            const std::function<Observables(double* momenta)>& fortran, const Precision& precision) {
  constexpr int shakes = 8;
  constexpr double margin = 100;
  std::vector<double> allowed(reference.size(), precision.tolerance);
  std::minstd_rand generator;
  for (int shake = 0;; ++shake) {
    bool within = true;
    for (std::size_t i = 0; i < reference.size(); ++i) within &= deviation(bridge[i], reference[i]) <= allowed[i];
    if (within || shake == shakes) return within;
    std::uniform_real_distribution<double> noise(-1, 1);
    std::vector<double> shaken(momenta.begin(), momenta.end());
    for (double& component : shaken)
      component *= 1 + noise(generator) * relativeUncertainty(momenta, incoming, precision.epsilon);
    const Observables moved = fortran(shaken.data());
    for (std::size_t i = 0; i < reference.size(); ++i)
      allowed[i] = std::max({allowed[0], allowed[i], margin * deviation(moved[i], reference[i])});
  }
}

}  // namespace madbridge
