#include "SubProcesses/comparison.h"

#include <catch2/catch.hpp>
#include <cmath>

using namespace madbridge;

TEST_CASE("The comparison allows for the Fortran's rounding, and for no more") {
  std::vector<double> momenta{500.3, 0, 0, 500.3 - 1e-8, 500.3, 0, 0, 500.3 - 1e-8};
  const auto judge = [&](double error, const std::function<Observables(double*)>& fortran) {
    const Observables reference = fortran(momenta.data());
    return agrees({{reference[0][0] * (1 + error)}}, reference, momenta, 1, fortran);
  };
  const auto stable = [](const double* p) { return Observables{{p[0] + p[3]}}; };
  const auto cancelling = [](const double* p) { return Observables{{p[0] - p[3]}}; };
  CHECK(judge(1e-10, stable));
  CHECK_FALSE(judge(1e-8, stable));
  CHECK_FALSE(judge(NAN, stable));
  CHECK(judge(1e-5, cancelling));
  CHECK_FALSE(judge(0.1, cancelling));
}
