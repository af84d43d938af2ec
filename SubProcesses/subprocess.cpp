#include "SubProcesses/subprocess.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "bridge/installation.h"

namespace madbridge {
namespace {

/// NHEL as the recycled SMATRIX has it, or nothing.
std::optional<std::span<const int>> recycledTable(int number) {
  for (const int* entry = recycledHelicities; entry[0] != 0; entry += 2 + entry[1]) {
    if (entry[0] == number) return std::span(entry + 2, entry[1]);
  }
  return std::nullopt;
}

/// Which of the lists of good helicities an ME uses, and how many there are.
std::pair<int, int> goodHelicityList(const FortranMatrix& matrix, const MatrixCommons& commons, int mirror) {
  if (vectorInterface) return {matrix.number - 1, commons.subprocessDiagrams.size()};
  return groupedSubprocesses ? std::pair(mirror - 1, 2) : std::pair(0, 1);
}

/// Running couplings have an entry for each slot of MadEvent's vector.
std::span<double> inCurrentSlot(std::span<double> coupling) {
  return coupling.size() <= 2 ? coupling : coupling.subspan(2 * (smatrixArguments.slot - 1), 2);
}

/// As the format (20I5) writes them.
std::string helicityText(std::span<const int> helicities, std::size_t length) {
  std::string text;
  for (const int helicity : helicities)
    text += std::string(5 - std::to_string(helicity).size(), ' ') + std::to_string(helicity);
  text.resize(length, ' ');
  return text;
}

}  // namespace

bool isRecycled(const FortranMatrix& matrix) { return recycledTable(matrix.number).has_value(); }

bool samplesHelicity(const FortranMatrix& matrix, const MatrixCommons& commons) {
  return commons.sampledHelicities != 0 && !isRecycled(matrix);
}

bool isWarmedUp(const FortranMatrix& matrix, const MatrixCommons& commons, long calls) {
  constexpr int callsOfItsOwn = 10;
  if (isRecycled(matrix)) return true;
  if (commons.sampledHelicities != 0) return commons.pickedHelicity > 0;
  return block_goodhel_[goodHelicityList(matrix, commons, commons.mirror).first] > commons.filterTries &&
         (vectorInterface || !groupedSubprocesses || calls >= callsOfItsOwn);
}

void EventBatch::clearEvents() {
  for (auto* column : {&momenta, &couplings, &random, &factors}) column->clear();
  channels.clear();
  sampled.clear();
}

Subprocess::Subprocess(const FortranMatrix& fortran, const Settings& settings, double expectedEvents)
    : fortran_(fortran), bridge_(linkedSchedule(fortran.number), settings, expectedEvents) {
  const Schedule& schedule = bridge_.schedule();
  for (const std::string& name : schedule.couplings) couplings_.push_back(fortranArray<double>(name));
  const std::size_t legs = schedule.legs;
  const std::span<const int> recycled = recycledTable(fortran.number).value_or(std::span<const int>());
  helicityTexts_.push_back(helicityText(std::vector<int>(legs), commons_.helicityText.size()));
  for (int h = 0; h < schedule.helicityCount(); ++h) {
    const auto combination = std::span(schedule.helicities).subspan(h * legs, legs);
    helicityTexts_.push_back(helicityText(combination, commons_.helicityText.size()));
    const auto rest = recycled.subspan(recycled_.size() * legs);
    if (rest.size() >= legs && std::ranges::equal(rest.first(legs), combination)) recycled_.push_back(h);
  }
  if (recycled_.size() * legs != recycled.size()) {
    throw std::runtime_error("matrix" + std::to_string(fortran.number) +
                             "_optim.f lists helicities that its source file does not have, or not in their order");
  }
}

std::vector<int> Subprocess::summedHelicities(int mirror) const {
  if (isRecycled(fortran_)) return recycled_;
  const int count = bridge_.schedule().helicityCount();
  const auto [list, lists] = goodHelicityList(fortran_, commons_, mirror);
  const Logical* good = block_goodhel_ + lists + static_cast<std::ptrdiff_t>(list) * count;
  std::vector<int> summed;
  for (int h = 0; h < count; ++h) {
    if (good[h] != 0) summed.push_back(h);
  }
  return summed;
}

std::vector<double> Subprocess::polarisationFactors() const {
  const Schedule& schedule = bridge_.schedule();
  const bool recycled = isRecycled(fortran_);
  std::vector<double> factors(schedule.helicityCount(), 1);
  for (int beam = 0; beam < commons_.incoming; ++beam) {
    // POL is 1 for an unpolarised beam. Otherwise its sign is the favoured helicity, and its size that one's factor.
    const double pol = commons_.polarisation[beam];
    if (pol == 1 || (!recycled && (fortran_.polarisedBeams >> beam & 1U) == 0)) continue;
    for (int h = 0; h < schedule.helicityCount(); ++h) {
      const bool favoured = schedule.helicities[h * schedule.legs + beam] == (std::signbit(pol) ? -1 : 1);
      factors[h] *= (favoured ? std::abs(pol) : 2 - std::abs(pol)) * (recycled ? commons_.spinStates[beam] / 2. : 1);
    }
  }
  return factors;
}

int& Subprocess::channel() const {
  if (vectorInterface) return smatrixArguments.channel;
  return groupedSubprocesses ? commons_.subprocessDiagrams[fortran_.number - 1]
                             : commons_.diagramOfConfig[commons_.config];
}

ChannelWeight Subprocess::channelWeight() const {
  if (commons_.multiChannel == 0) return ChannelWeight::None;
  return commons_.strategy == 1 || !groupedSubprocesses ? ChannelWeight::Amplitudes : ChannelWeight::Propagators;
}

EventBatch Subprocess::makeBatch(int mirror, bool wantsShares) const {
  EventBatch batch(bridge_.pageMemory());
  batch.mirror = mirror;
  batch.wantsShares = wantsShares;
  // Growing is slow in pinned memory.
  batch.momenta.reserve(std::size_t{NB_PAGE_LOOP} * bridge_.schedule().inputSlots(Input::Momenta));
  batch.couplings.reserve(std::size_t{NB_PAGE_LOOP} * bridge_.schedule().inputSlots(Input::Couplings));
  batch.random.reserve(NB_PAGE_LOOP);
  batch.channels.reserve(NB_PAGE_LOOP);
  return batch;
}

void Subprocess::append(EventBatch& batch, const double* momenta, double random) const {
  batch.momenta.insert(batch.momenta.end(), momenta, momenta + bridge_.schedule().inputSlots(Input::Momenta));
  for (const std::span<double> slots : couplings_) {
    const std::span<double> coupling = inCurrentSlot(slots);
    batch.couplings.push_back(coupling[0]);
    batch.couplings.push_back(coupling.size() == 2 ? coupling[1] : 0);
  }
  batch.random.push_back(random);
  batch.channels.push_back(channel());
  if (samplesHelicity(fortran_, commons_)) batch.sampled.push_back(commons_.pickedHelicity);
  const ChannelWeight kind = channelWeight();
  const bool usesOwnCut = kind == ChannelWeight::Amplitudes
                              ? groupedSubprocesses && commons_.tmin != -1
                              : kind == ChannelWeight::Propagators && !bridge_.hasPropagatorWeights();
  if (!usesOwnCut) return;
  for (const int configuration : bridge_.schedule().configurations)
    batch.factors.push_back(get_channel_cut_(momenta, &configuration));
}

void Subprocess::evaluate(EventBatch& batch) {
  const Schedule& schedule = bridge_.schedule();
  std::vector<double> parameters;
  parameters.reserve(schedule.parameters.size());
  for (const std::string& name : schedule.parameters) parameters.push_back(fortranScalar<double>(name));
  bridge_.setParameters(parameters);
  std::vector<bool> summed(schedule.helicityCount());
  for (const int h : summedHelicities(batch.mirror)) summed[h] = true;
  bridge_.setHelicities(summed, polarisationFactors());
  bridge_.setChannelWeight(channelWeight());

  const std::size_t count = batch.size();
  batch.matrixElements.resize(count);
  batch.weights.resize(count);
  batch.helicities.resize(count);
  batch.jamp2.resize(count * flowCount());
  batch.shares.resize(batch.wantsShares && batch.sampled.empty() ? count * summed.size() : 0);
  const auto ifAny = [](auto& column) { return column.empty() ? nullptr : column.data(); };
  bridge_.evaluate({batch.size(), batch.momenta.data(), batch.couplings.data(), batch.channels.data(),
                    batch.random.data(), ifAny(batch.factors), ifAny(batch.sampled), batch.matrixElements.data(),
                    batch.weights.data(), batch.helicities.data(), batch.jamp2.data(), ifAny(batch.shares)});
}

void Subprocess::restore(const EventBatch& batch, int event) const {
  for (std::size_t i = 0; i < couplings_.size(); ++i) {
    const std::span<double> coupling = inCurrentSlot(couplings_[i]);
    std::copy_n(&batch.couplings[2 * (event * couplings_.size() + i)], coupling.size(), coupling.begin());
  }
  channel() = batch.channels[event];
}

double Subprocess::answer(const EventBatch& batch, int event) const {
  const double matrixElement = batch.matrixElements[event] * (batch.sampled.empty() ? 1 : commons_.helicityJacobian);
  return matrixElement == 0 ? 0 : matrixElement * batch.weights[event];
}

void Subprocess::publish(const EventBatch& batch, int event, int helicity) const {
  std::ranges::copy(helicityTexts_[helicity], commons_.helicityText.begin());
  // Without channels MadEvent 3.5 leaves JAMP2(0), the number of flows, at 0, and chooses no colour.
  if (commons_.multiChannel == 0 && !vectorInterface) return;
  commons_.jamp2[0] = flowCount();
  std::copy_n(&batch.jamp2[static_cast<std::size_t>(event) * flowCount()], flowCount(), &commons_.jamp2[1]);
  if (!vectorInterface) return;
  SmatrixArguments& the = smatrixArguments;
  the.helicity = helicity;
  int process = fortran_.number;
  __real_select_color_(&the.colourRandom, commons_.jamp2.data(), &commons_.config, &process, &the.colour, &the.slot);
}

}  // namespace madbridge
