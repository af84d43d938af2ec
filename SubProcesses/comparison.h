#pragma once

#include <functional>
#include <span>
#include <vector>

namespace madbridge {

/// The agreement that is asked for where the Fortran's own rounding error is smaller.
constexpr double tolerance = 1e-9;

/// The largest difference between two lists, over the largest size in the reference. Infinite if either holds a NaN.
double deviation(std::span<const double> values, std::span<const double> reference);

/// Lists of numbers that the Fortran computes from the momenta. The first is the ME, and none need be better than it.
using Observables = std::vector<std::vector<double>>;

/// Whether the bridge's values match the Fortran's, to the tolerance or else to the Fortran's rounding error.
/// That error is estimated by evaluating `fortran` again with the last digits of the momenta changed.
bool agrees(const Observables& bridge, const Observables& reference, std::span<const double> momenta, int incoming,
            const std::function<Observables(double* momenta)>& fortran);

}  // namespace madbridge
