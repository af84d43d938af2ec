#include "fortran_iface/param_card.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <optional>
#include <sstream>
#include <vector>

namespace madbridge {
namespace {

std::optional<double> numberIn(std::string word) {
  std::ranges::replace(word, 'd', 'e');
  if (word.starts_with('+')) word.erase(0, 1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc() && end == word.data() + word.size() && std::isfinite(value) ? std::optional(value)
                                                                                          : std::nullopt;
}

std::vector<std::string> wordsOf(std::string line) {
  line.erase(std::min(line.find('#'), line.size()));
  std::ranges::transform(line, line.begin(),
                         [](unsigned char c) { return c == '=' || c > 127 ? ' ' : std::tolower(c); });
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace

std::map<std::string, double> parseParamCard(const std::string& text) {
  std::map<std::string, double> entries;
  std::istringstream lines(text);
  std::string block;
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> words = wordsOf(line);
    if (words.size() < 2) continue;
    std::string key = block;
    if (words[0] == "block") {
      block = words[1];
      if (words.size() != 4 || words[2] != "q") continue;
      key = block + " 0";
    } else if (words[0] == "decay") {
      key = "decay " + words[1];
      block = "branching";
    } else {
      for (auto index = words.begin(); index + 1 != words.end(); ++index) key += " " + *index;
    }
    if (const std::optional<double> value = numberIn(words.back())) entries[key] = *value;
  }
  return entries;
}

}  // namespace madbridge
