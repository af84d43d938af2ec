#include "compiler/optimise/current_tasks.h"

#include <algorithm>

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

std::optional<Value>& CurrentTasks::entry(CurrentId id, const StateChoice& choice) {
  std::size_t index = 0, count = 1;
  for (LegSet rest = legsOf(id); rest != 0; rest &= rest - 1) {
    const int leg = std::countr_zero(rest);
    index += count * choice[leg];
    count *= legs_[leg].count();
  }
  return states_.try_emplace(id, count).first->second[index];
}

Value CurrentTasks::momentum(LegSet legs) {
  std::vector<Weighted> terms;
  for (const int leg : members(legs))
    terms.push_back({Value::input(Input::Momenta, 4 * leg, 4), static_cast<double>(process_.legs[leg].momentumSign)});
  return builder_.sum(terms);
}

Value CurrentTasks::scalars(const Current& current) {
  const Form& form = forms_[current.form];
  TaskBuilder::Call call{form.name + "_scalars" + keyOf(current.form)};
  call.feedsCurrents = true;
  for (const CurrentId input : current.inputs) call.inputs.push_back(momentum(legsOf(input)));
  return builder_.call(call, [&](const std::vector<Wave>& momenta) {
    return substitute(Wave(form.scalars.begin(), form.scalars.end()), [&](Symbol s) {
      return s.kind == SymbolKind::Momentum ? std::optional(momenta[s.major][s.minor].re) : std::nullopt;
    });
  });
}

/// The inputs have been computed.
Value CurrentTasks::compute(const Current& current, const Value& scalars, const StateChoice& choice) {
  std::vector<Value> inputs;
  inputs.reserve(current.inputs.size() + 1);
  for (const CurrentId input : current.inputs) inputs.push_back(state(input, choice, 0));
  if (current.form == FormId::None) {
    std::vector<Weighted> terms;
    terms.reserve(inputs.size());
    for (const Value& input : inputs) terms.push_back({input, current.weights[terms.size()]});
    return builder_.sum(std::move(terms));
  }
  if (std::ranges::any_of(inputs, &Value::isZero)) return {};
  const Form& form = forms_[current.form];
  inputs.push_back(scalars);
  return builder_.call({form.name + keyOf(current.form), inputs}, [&](const std::vector<Wave>& in) {
    return substitute(form.outputs, [&](Symbol s) -> std::optional<Expr> {
      if (s.kind == SymbolKind::Placeholder) return in.back()[s.minor].re;
      const Complex component = in[s.major][s.minor / 2];
      return s.minor % 2 == 0 ? component.re : component.im;
    });
  });
}

Value CurrentTasks::state(CurrentId id, const StateChoice& choice, LegSet fastLegs) {
  const Current& current = table_[id];
  if (const int leg = std::countr_zero(current.legs); current.inputs.empty())
    return legs_[leg].variants[current.variant][choice[leg]];
  if (const std::optional<Value>& known = entry(id, choice)) return *known;
  const std::vector<StateChoice> run = combinations(members(current.legs & fastLegs), choice);
  for (const CurrentId input : current.inputs) {
    for (const StateChoice& other : run) state(input, other, fastLegs);
  }
  const Value shared = current.form == FormId::None ? Value{} : scalars(current);
  for (const StateChoice& other : run) {
    if (!entry(id, other)) entry(id, other) = compute(current, shared, other);
  }
  return entry(id, choice).value_or(Value{});
}

std::vector<Value> CurrentTasks::states(CurrentId id) {
  std::vector<Value> values;
  for (const StateChoice& choice : combinations(members(legsOf(id)), StateChoice(legs_.size())))
    values.push_back(state(id, choice, legsOf(id)));
  return values;
}

void CurrentTasks::forgetLargerThan(int legs) {
  std::erase_if(states_, [&](const auto& known) { return legCount(legsOf(known.first)) > legs; });
  builder_.forgetTasks();
}

}  // namespace madbridge
