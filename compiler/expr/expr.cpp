#include "compiler/expr/expr.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <unordered_map>

namespace madbridge {

/// Owns every node. Nodes never change, so sharing them between compilations is safe.
class ExprTable {
 public:
  struct Node {
    Op op = Op::Constant;
    std::uint16_t symbolKinds = 0;
    std::array<std::uint32_t, 3> fields{};
    bool operator==(const Node&) const = default;
  };

  static const Node& node(Expr e) { return instance().nodes_[e.id()]; }
  static Expr operand(Expr e, int index) { return Expr::fromBits(node(e).fields[index]); }

  static Expr intern(const Node& node) {
    ExprTable& table = instance();
    const auto [entry, added] = table.ids_.try_emplace(node, table.nodes_.size());
    if (added) {
      if (table.nodes_.size() >= maxNodes) throw std::length_error("the expressions exceed 100 million operations");
      table.nodes_.push_back(node);
    }
    return Expr::fromBits(entry->second << 1U);
  }

  static Expr intern(Op op, Expr a, Expr b = {}, Expr c = {}) {
    const auto kinds = static_cast<std::uint16_t>(node(a).symbolKinds | node(b).symbolKinds | node(c).symbolKinds);
    return intern({op, kinds, {a.bits(), b.bits(), c.bits()}});
  }

 private:
  static constexpr std::size_t maxNodes = 100'000'000;

  struct Hash {
    std::size_t operator()(const Node& node) const {
      auto hash = static_cast<std::size_t>(node.op);
      for (const std::uint32_t field : node.fields) hash = (hash ^ field) * 0x9E3779B97F4A7C15ULL + (hash >> 29U);
      return hash;
    }
  };

  static ExprTable& instance() {
    static ExprTable table;
    return table;
  }

  std::vector<Node> nodes_{Node{}};
  std::unordered_map<Node, std::uint32_t, Hash> ids_{{Node{}, 0}};
};

namespace {

Expr withSign(Expr e, bool negate) { return negate ? -e : e; }

Expr makeAdd(Expr a, Expr b) {
  if (a.isZero()) return b;
  if (b.isZero()) return a;
  if (a == -b) return {};
  if (a == b) return Expr(2) * a;
  if (b.id() < a.id()) std::swap(a, b);
  const bool negate = a.isNegated();
  return withSign(ExprTable::intern(Op::Add, a.magnitude(), withSign(b, negate)), negate);
}

/// A constant factor is always the first operand.
Expr makeMul(Expr a, Expr b) {
  if (a.isZero() || b.isZero()) return {};
  const bool negate = a.isNegated() != b.isNegated();
  a = a.magnitude();
  b = b.magnitude();
  if (b.isConstant() || (!a.isConstant() && b.id() < a.id())) std::swap(a, b);
  if (a.isConstant()) {
    if (a.value() == 1) return withSign(b, negate);
    if (b.op() == Op::Mul && b.operand(0).isConstant()) return withSign((a * b.operand(0)) * b.operand(1), negate);
  }
  return withSign(ExprTable::intern(Op::Mul, a, b), negate);
}

Expr makeSelect(Expr condition, Expr yes, Expr no) {
  if (condition.isConstant()) return condition.isZero() ? no : yes;
  if (condition.op() == Op::Not) return makeSelect(condition.operand(0), no, yes);
  if (yes.op() == Op::Select && yes.operand(0) == condition) yes = withSign(yes.operand(1), yes.isNegated());
  if (no.op() == Op::Select && no.operand(0) == condition) no = withSign(no.operand(2), no.isNegated());
  if (yes == no) return yes;
  const bool negate = (yes.isZero() ? no : yes).isNegated();
  return withSign(ExprTable::intern(Op::Select, condition, withSign(yes, negate), withSign(no, negate)), negate);
}

Expr makeLogical(Op op, Expr a, Expr b) {
  if (b.isConstant()) std::swap(a, b);
  if (!a.isConstant()) return ExprTable::intern(op, a, b);
  return a.isZero() == (op == Op::And) ? a : b;
}

std::vector<std::string>& names() {
  static std::vector<std::string> table;
  return table;
}

}  // namespace

Expr::Expr(double constant) {
  const auto raw = std::bit_cast<std::array<std::uint32_t, 2>>(std::abs(constant));
  *this = withSign(ExprTable::intern({Op::Constant, 0, {raw[0], raw[1], 0}}), constant < 0);
}

Expr Expr::symbol(SymbolKind kind, int major, int minor) {
  const auto number = static_cast<std::uint32_t>(kind);
  return ExprTable::intern({Op::Symbol,
                            static_cast<std::uint16_t>(1U << number),
                            {number, static_cast<std::uint32_t>(major), static_cast<std::uint32_t>(minor)}});
}

Expr Expr::make(Op op, Expr a, Expr b, Expr c) {
  if (a.isConstant() && b.isConstant() && c.isConstant()) return applyOp(op, a.value(), b.value(), c.value());
  switch (op) {
    case Op::Add: return makeAdd(a, b);
    case Op::Mul: return makeMul(a, b);
    case Op::Reciprocal: return withSign(ExprTable::intern(op, a.magnitude()), a.isNegated());
    case Op::Abs: return a.op() == Op::Abs ? a.magnitude() : ExprTable::intern(op, a.magnitude());
    case Op::Select: return makeSelect(a, b, c);
    case Op::And:
    case Op::Or: return makeLogical(op, a, b);
    case Op::Not: return a.op() == Op::Not ? a.operand(0) : ExprTable::intern(op, a);
    default: return ExprTable::intern(op, a, b, c);
  }
}

Op Expr::op() const { return ExprTable::node(*this).op; }

int Expr::arity() const {
  switch (op()) {
    case Op::Constant:
    case Op::Symbol: return 0;
    case Op::Reciprocal:
    case Op::Sqrt:
    case Op::Abs:
    case Op::Exp:
    case Op::Log:
    case Op::Sin:
    case Op::Cos:
    case Op::Not: return 1;
    case Op::Select: return 3;
    default: return 2;
  }
}

Expr Expr::operand(int index) const { return ExprTable::operand(*this, index); }

Symbol Expr::asSymbol() const {
  const auto& fields = ExprTable::node(*this).fields;
  return {static_cast<SymbolKind>(fields[0]), static_cast<int>(fields[1]), static_cast<int>(fields[2])};
}

double Expr::value() const {
  const auto& fields = ExprTable::node(*this).fields;
  const auto size = std::bit_cast<double>(std::array{fields[0], fields[1]});
  return isNegated() ? -size : size;
}

bool Expr::dependsOn(SymbolKind kind) const {
  return ((ExprTable::node(*this).symbolKinds >> static_cast<unsigned>(kind)) & 1U) != 0;
}

double applyOp(Op op, double a, double b, double c) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Mul: return a * b;
    case Op::Reciprocal: return 1 / a;
    case Op::Sqrt: return std::sqrt(a);
    case Op::Abs: return std::abs(a);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::CopySign: return std::copysign(a, b);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Atan2: return std::atan2(a, b);
    case Op::Pow: return std::pow(a, b);
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Equal: return a == b;
    case Op::And: return a != 0 && b != 0;
    case Op::Or: return a != 0 || b != 0;
    case Op::Not: return a == 0;
    case Op::Select: return a != 0 ? b : c;
    default: throw std::logic_error("a constant or symbol is no operation");
  }
}

int internName(const std::string& name) {
  static std::unordered_map<std::string, int> indices;
  const auto [entry, added] = indices.try_emplace(name, names().size());
  if (added) names().push_back(name);
  return entry->second;
}

std::string internedName(int index) { return names().at(index); }

Complex reciprocal(Complex a) {
  if (a.im.isZero()) return reciprocal(a.re);
  if (a.re.isZero()) return {{}, -reciprocal(a.im)};
  return conj(a) * reciprocal(norm(a));
}

}  // namespace madbridge
