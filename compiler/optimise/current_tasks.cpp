#include "compiler/optimise/current_tasks.h"

#include "compiler/expr/algebra.h"

namespace madbridge {
namespace {

std::vector<int> members(LegSet legs) {
  std::vector<int> list;
  for (; legs != 0; legs &= legs - 1) list.push_back(std::countr_zero(legs));
  return list;
}

std::string keyOf(FormId form) { return ":" + std::to_string(static_cast<int>(form)); }

}  // namespace

std::vector<StateChoice> CurrentTasks::combinations(const std::vector<int>& legs, const StateChoice& start) const {
  std::vector<StateChoice> choices{start};
  for (const int leg : legs) {
    std::vector<StateChoice> longer;
    for (int state = 0; state < legs_[leg].count(); ++state) {
      for (const StateChoice& choice : choices) longer.emplace_back(choice)[leg] = state;
    }
    choices = std::move(longer);
  }
  return choices;
}

const Value& CurrentTasks::state(CurrentId id, const StateChoice& choice) {
  std::size_t index = 0, stride = 1;
  for (LegSet rest = legsOf(id); rest != 0; rest &= rest - 1) {
    const int leg = std::countr_zero(rest);
    index += stride * choice[leg];
    stride *= legs_[leg].count();
  }
  return states(id)[index];
}

Value CurrentTasks::momentum(LegSet legs) {
  std::vector<Weighted> terms;
  for (const int leg : members(legs)) terms.push_back({Value::input(Input::Momenta, 4 * leg, 4), static_cast<double>(process_.legs[leg].momentumSign)});
  return builder_.sum(terms);
}

Value CurrentTasks::scalars(const Current& current) {
  const Form& form = forms_[current.form];
  TaskBuilder::Call call{form.name + "_scalars" + keyOf(current.form)};
  for (const CurrentId input : current.inputs) call.inputs.push_back(momentum(legsOf(input)));
  return builder_.call(call, [&](const std::vector<Wave>& momenta) {
    return substitute(Wave(form.scalars.begin(), form.scalars.end()), [&](Symbol s) {
      return s.kind == SymbolKind::Momentum ? std::optional(momenta[s.major][s.minor].re) : std::nullopt;
    });
  });
}

Value CurrentTasks::applyForm(const Current& current, const Value& scalars, const StateChoice& choice) {
  const Form& form = forms_[current.form];
  TaskBuilder::Call call{form.name + keyOf(current.form)};
  for (const CurrentId input : current.inputs) {
    if (call.inputs.emplace_back(state(input, choice)).isZero()) return {};
  }
  call.inputs.push_back(scalars);
  return builder_.call(call, [&](const std::vector<Wave>& in) {
    return substitute(form.outputs, [&](Symbol s) -> std::optional<Expr> {
      if (s.kind == SymbolKind::Placeholder) return in.back()[s.minor].re;
      const Complex component = in[s.major][s.minor / 2];
      return s.minor % 2 == 0 ? component.re : component.im;
    });
  });
}

const std::vector<Value>& CurrentTasks::states(CurrentId id) {
  if (const auto known = states_.find(id); known != states_.end()) return known->second;
  const Current& current = table_[id];
  if (current.inputs.empty()) return legs_[std::countr_zero(current.legs)].variants[current.variant];
  for (const CurrentId input : current.inputs) states(input);
  const bool isSum = current.form == FormId::None;
  const Value shared = isSum ? Value{} : scalars(current);
  std::vector<Value> values;
  for (const StateChoice& choice : combinations(members(current.legs), StateChoice(legs_.size()))) {
    std::vector<Weighted> terms;
    for (std::size_t i = 0; i < current.weights.size(); ++i) terms.push_back({state(current.inputs[i], choice), current.weights[i]});
    values.push_back(isSum ? builder_.sum(std::move(terms)) : applyForm(current, shared, choice));
  }
  return states_[id] = std::move(values);
}

}  // namespace madbridge
