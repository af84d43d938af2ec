#include "bridge/bridge.h"
#include "bridge/installation.h"
#include "fortran_iface/madbridge.h"
#include "fortran_iface/model.h"

using namespace madbridge;

struct madbridge_handle {
  Bridge bridge;
  int page;
  std::optional<CardModel> model{};
};

namespace {

thread_local std::string lastError;

int reportingErrors(const auto& action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::exception& error) {
    lastError = error.what();
    return 1;
  }
}

Bridge& bridgeOf(madbridge_handle* handle) {
  if (handle == nullptr) throw std::invalid_argument("the bridge has not been created");
  return handle->bridge;
}

const char* nameAt(const std::vector<std::string>& names, int index) {
  return index >= 1 && index <= std::ssize(names) ? names[index - 1].c_str() : nullptr;
}

}  // namespace

const char* madbridge_error() { return lastError.c_str(); }

int madbridge_create(madbridge_handle** bridge, int subprocess, const char* backend, int page) {
  *bridge = nullptr;
  return reportingErrors([&] {
    const Settings settings = Settings::read([&](const std::string& variable) -> std::optional<std::string> {
      if (variable == "MADBRIDGE_BACKEND" && backend != nullptr && *backend != '\0') return backend;
      if (variable == "MADBRIDGE_PAGE" && page != 0) return std::to_string(page);
      return configuredValue(variable);
    });
    constexpr double assumedPages = 1000;
    *bridge =
        new madbridge_handle{Bridge(linkedSchedule(subprocess), settings, assumedPages * settings.page), settings.page};
  });
}

void madbridge_destroy(madbridge_handle* bridge) { delete bridge; }

void madbridge_get_sizes(const madbridge_handle* bridge, madbridge_sizes* sizes) {
  const Schedule& schedule = bridge->bridge.schedule();
  const auto size = [](const auto& list) { return static_cast<int>(list.size()); };
  *sizes = {schedule.legs,
            schedule.helicityCount(),
            size(schedule.summed.jamp2),
            size(schedule.diagrams),
            size(schedule.parameters),
            size(schedule.couplings),
            bridge->page};
}

const char* madbridge_backend(const madbridge_handle* bridge) {
  return nameOf(bridge->bridge.backend().backend).data();
}
const char* madbridge_parameter_name(const madbridge_handle* bridge, int index) {
  return nameAt(bridge->bridge.schedule().parameters, index);
}
const char* madbridge_coupling_name(const madbridge_handle* bridge, int index) {
  return nameAt(bridge->bridge.schedule().couplings, index);
}

int madbridge_channel_diagram(const madbridge_handle* bridge, int index) {
  const std::vector<int>& diagrams = bridge->bridge.schedule().diagrams;
  return index >= 1 && index <= std::ssize(diagrams) ? diagrams[index - 1] : 0;
}

int madbridge_helicity(const madbridge_handle* bridge, int combination, int leg) {
  const Schedule& schedule = bridge->bridge.schedule();
  const bool exists = combination >= 1 && combination <= schedule.helicityCount() && leg >= 1 && leg <= schedule.legs;
  return exists ? schedule.helicities[(combination - 1) * schedule.legs + leg - 1] : 0;
}

int madbridge_set_parameters(madbridge_handle* bridge, const double* values) {
  return reportingErrors([&] {
    bridgeOf(bridge).setParameters({values, values == nullptr ? 0 : bridgeOf(bridge).schedule().parameters.size()});
  });
}

int madbridge_read_param_card(madbridge_handle* bridge, const char* file, double collision_energy) {
  return reportingErrors([&] {
    CardModel model(file == nullptr ? "" : file);
    bridgeOf(bridge).setParameters(model.parameters(bridgeOf(bridge).schedule(), collision_energy));
    bridge->model = std::move(model);
  });
}

int madbridge_get_couplings(madbridge_handle* bridge, double alpha_s, double scale, double* couplings) {
  return reportingErrors([&] {
    const Schedule& schedule = bridgeOf(bridge).schedule();
    if (!bridge->model) throw std::invalid_argument("no param card has been read");
    bridge->model->couplings(schedule, alpha_s, scale, couplings);
  });
}

int madbridge_set_helicities(madbridge_handle* bridge, const int* summed, const double* factors) {
  return reportingErrors([&] {
    const int count = bridgeOf(bridge).schedule().helicityCount();
    bridgeOf(bridge).setHelicities(
        summed == nullptr ? std::vector(count, true) : std::vector<bool>(summed, summed + count),
        factors == nullptr ? std::vector(count, 1.) : std::vector(factors, factors + count));
  });
}

int madbridge_set_channel_weights(madbridge_handle* bridge, int kind) {
  return reportingErrors([&] {
    if (kind < MADBRIDGE_NO_WEIGHTS || kind > MADBRIDGE_PROPAGATOR_WEIGHTS)
      throw std::invalid_argument("the kind of channel weights must be 0, 1 or 2");
    bridgeOf(bridge).setChannelWeight(static_cast<ChannelWeight>(kind));
  });
}

int madbridge_evaluate(madbridge_handle* bridge, int count, const double* momenta, const double* couplings,
                       const int* channels, const double* random, double* matrix_elements, double* weights,
                       int* helicities, double* jamp2, double* shares, const double* channel_factors,
                       const int* sampled_helicities) {
  return reportingErrors([&] {
    bridgeOf(bridge).evaluate({count, momenta, couplings, channels, random, channel_factors, sampled_helicities,
                               matrix_elements, weights, helicities, jamp2, shares});
  });
}
