#include "SubProcesses/replacements/deferred_text.h"

#include <catch2/catch.hpp>
#include <cmath>

using namespace madbridge;

TEST_CASE("Numbers are written as gfortran writes them") {
  const auto [value, expected] = GENERATE(table<double, std::string>({{173, "  0.17300000000E+03"},
                                                                      {-0., " -0.00000000000E+00"},
                                                                      {0.999999999996, "  0.10000000000E+01"},
                                                                      {-1.5e-120, " -0.15000000000-119"},
                                                                      {1e99, "  0.10000000000+100"},
                                                                      {INFINITY, "           Infinity"},
                                                                      {NAN, "                NaN"}}));
  std::string text;
  appendReal(text, value, 19, 11);
  CHECK(text == expected);
}

TEST_CASE("Deferred text comes out as if it had been written at once") {
  DeferredText stored, loaded;
  stored.text("<a>").integer(-7, 3).real(-1.5, 15, 8).integer(1000, 3).text("</a>");
  loaded.bytes() = stored.bytes();
  std::string text;
  appendReal(text, roundedToDigits(0.012345675001, 7), 16, 7, true);
  loaded.appendTo(text);
  CHECK(text == "  0.1234568E-001<a> -7-0.15000000E+01***</a>");
}
