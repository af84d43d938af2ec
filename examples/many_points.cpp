// Prints the ME of each point, evaluating a page at a time. The param card is the argument, and E, px, py and pz of
// each leg of each point are read.
#include <madbridge.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <memory>
#include <vector>

namespace {

void require(int status) {
  if (status != 0) throw std::runtime_error(madbridge_error());
}

}  // namespace

int main(int argc, char** argv) try {
  madbridge_handle* bridge = nullptr;
  require(madbridge_create(&bridge, 1, "", 0));
  const std::unique_ptr<madbridge_handle, decltype(&madbridge_destroy)> owner(bridge, madbridge_destroy);
  require(madbridge_read_param_card(bridge, argc > 1 ? argv[1] : "param_card.dat", 13000));
  madbridge_sizes sizes{};
  madbridge_get_sizes(bridge, &sizes);

  std::vector<double> couplings(2 * sizes.couplings * sizes.page), random(sizes.page, 0.5);
  for (int event = 0; event < sizes.page; ++event)
    require(madbridge_get_couplings(bridge, 0, 0, couplings.data() + 2 * sizes.couplings * event));
  std::vector<double> matrixElements(sizes.page), weights(sizes.page), jamp2(sizes.flows * sizes.page);
  std::vector<int> helicities(sizes.page);

  const std::vector<double> momenta(std::istream_iterator<double>(std::cin), {});
  const int width = 4 * sizes.legs, points = static_cast<int>(momenta.size()) / width;
  if (!std::cin.eof() || momenta.size() % width != 0)
    throw std::runtime_error("each point needs " + std::to_string(width) + " numbers");
  std::cout.precision(15);
  for (int first = 0; first < points; first += sizes.page) {
    const int count = std::min(sizes.page, points - first);
    require(madbridge_evaluate(bridge, count, &momenta[first * width], couplings.data(), nullptr, random.data(),
                               matrixElements.data(), weights.data(), helicities.data(), jamp2.data(), nullptr, nullptr,
                               nullptr));
    for (int event = 0; event < count; ++event) std::cout << "ME: " << matrixElements[event] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
