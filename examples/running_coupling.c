/* Prints the ME of one point for several values of alpha_s. The param card is the argument, and E, px, py and pz of
   each leg are read. */
#include <madbridge.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", madbridge_error());
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  madbridge_handle* bridge = NULL;
  madbridge_sizes sizes;
  require(madbridge_create(&bridge, 1, "cpu", 0));
  require(madbridge_read_param_card(bridge, argc > 1 ? argv[1] : "param_card.dat", 13000));
  madbridge_get_sizes(bridge, &sizes);

  double momenta[4 * sizes.legs], couplings[2 * sizes.couplings + 1], jamp2[sizes.flows];
  for (int i = 0; i < 4 * sizes.legs; ++i) {
    if (scanf("%lf", &momenta[i]) == 1) continue;
    fprintf(stderr, "the process needs %d numbers\n", 4 * sizes.legs);
    return EXIT_FAILURE;
  }
  for (int step = 0; step < 3; ++step) {
    const double alphaS = 0.108 + 0.01 * step, random = 0.5;
    double matrixElement = 0, weight = 0;
    int helicity = 0;
    require(madbridge_get_couplings(bridge, alphaS, 91.188, couplings));
    require(madbridge_evaluate(bridge, 1, momenta, couplings, NULL, &random, &matrixElement, &weight, &helicity, jamp2,
                               NULL, NULL, NULL));
    printf("alpha_s %.3f ME: %.14e\n", alphaS, matrixElement);
  }
  madbridge_destroy(bridge);
  return EXIT_SUCCESS;
}
