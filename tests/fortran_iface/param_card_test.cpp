#include "fortran_iface/param_card.h"

#include <catch2/catch.hpp>

using namespace madbridge;

TEST_CASE("A param card is read however it is saved") {
  const std::map<std::string, double> expected{
      {"mass 6", 173}, {"nmix 0", 91}, {"nmix 1 2", -0.5}, {"decay 6", 1.5}, {"branching 1.0 2 5", 24}};
  CHECK(parseParamCard(
            "Block mass\n 6 1.73e+02 # MT\nBlock nmix Q= 91\n 1 2 -0.5\nDECAY 6 1.5\n 1.0 2 5 24\nDECAY 23 Auto\n") ==
        expected);
  CHECK(parseParamCard(
            "\xEF\xBB\xBF"
            "BLOCK  MASS #\r\n\r\n\t6\t+1.73D2\r\nblock NMIX q=9.1E1\r\n1  2  -.5 \r\ndecay 6 1.5#WT\r\n1.0 2 5 24") ==
        expected);
}
