#include "SubProcesses/commons.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "bridge/shared_variables.h"

extern "C" madbridge::ShareRoutine madbridge_share_madevent;

namespace madbridge {
namespace {

void shareIfPresent(ShareCallback* share) {
  share("VEC_IGRAPH", reinterpret_cast<std::byte*>(vec_igraph_), vec_igraph_ == nullptr ? 0 : sizeof(int));
}

}  // namespace

std::span<std::byte> fortranVariable(const std::string& name) {
  static const SharedVariables variables =
      collectVariables({madbridge_share_madevent, madbridge_share_model, shareIfPresent});
  return variables.at(name);
}

StateLayout::StateLayout(std::initializer_list<const char*> names) {
  std::vector<std::span<std::byte>> variables;
  for (const char* name : names) variables.push_back(fortranVariable(name));
  std::erase_if(variables, [](std::span<std::byte> variable) { return variable.empty(); });
  std::ranges::sort(variables, {}, [](std::span<std::byte> variable) { return variable.data(); });
  for (const std::span<std::byte> variable : variables) {
    bytes_ += variable.size();
    if (!runs_.empty() && runs_.back().data() + runs_.back().size() == variable.data()) {
      runs_.back() = {runs_.back().data(), runs_.back().size() + variable.size()};
    } else {
      runs_.push_back(variable);
    }
  }
}

void StateLayout::append(std::vector<std::byte>& states) const {
  states.resize(states.size() + bytes_);
  std::byte* state = states.data() + states.size() - bytes_;
  for (const std::span<std::byte> run : runs_) state = std::ranges::copy(run, state).out;
}

void StateLayout::restore(const std::vector<std::byte>& states, std::size_t index) const {
  const std::byte* state = states.data() + index * bytes_;
  for (const std::span<std::byte> run : runs_) {
    std::memcpy(run.data(), state, run.size());
    state += run.size();
  }
}

}  // namespace madbridge
