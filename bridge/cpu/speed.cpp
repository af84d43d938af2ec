#include "bridge/cpu/speed.h"

#include <algorithm>
#include <random>

#include "bridge/stopwatch.h"

// Unlike the kernels, these loops leave fusing to the compiler.
#pragma GCC optimize("fp-contract=fast")  // NOLINT(clang-diagnostic-unknown-pragmas)

namespace madbridge {
namespace {

constexpr int chains = 12, slotsPerCurrent = 8, currents = 256, tasks = 2048;

struct alignas(64) Workspace {
  double slots[currents][slotsPerCurrent * 8];
  std::uint8_t arguments[tasks][5];
};

/// Each returns the number of operations.
template <int lanes>
struct Loops {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias in a template
  typedef double Vector __attribute__((vector_size(lanes * sizeof(double)), may_alias));

  [[gnu::always_inline]] static inline double peak(Workspace& memory) {
    constexpr int rounds = 20000;
    Vector* slots = reinterpret_cast<Vector*>(memory.slots);
    const Vector factor = slots[chains], term = slots[chains + 1];
    Vector sums[chains];
#pragma GCC unroll 12
    for (int i = 0; i < chains; ++i) sums[i] = slots[i];
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (Vector& sum : sums) sum = sum * factor + term;
    }
#pragma GCC unroll 12
    for (int i = 0; i < chains; ++i) slots[i] = sums[i];
    return 2. * lanes * chains * rounds;
  }

  [[gnu::always_inline]] static inline double dots(Workspace& memory) {
    for (const auto& task : memory.arguments) {
      const auto current = [&](int position) -> Vector* {
        return reinterpret_cast<Vector*>(memory.slots) + std::size_t{slotsPerCurrent} * task[position];
      };
#pragma GCC unroll 4
      for (std::size_t pair = 0; pair < 4; ++pair) {
        const Vector *a = current(1 + pair % 2), *b = current(3 + pair / 2);
        Vector re{}, im{};
#pragma GCC unroll 4
        for (int k = 0; k < slotsPerCurrent; k += 2) {
          re = re + a[k] * b[k] - a[k + 1] * b[k + 1];
          im = im + a[k] * b[k + 1] + a[k + 1] * b[k];
        }
        current(0)[2 * pair] = re;
        current(0)[2 * pair + 1] = im;
      }
    }
    return 4. * 4 * slotsPerCurrent * lanes * tasks;
  }

  [[gnu::always_inline]] static inline double run(Workspace& memory, bool inRegisters) {
    return inRegisters ? peak(memory) : dots(memory);
  }
};

#ifdef __x86_64__
[[gnu::target("avx512f,fma")]] double runAvx512(Workspace& memory, bool inRegisters) {
  return Loops<8>::run(memory, inRegisters);
}
[[gnu::target("avx2,fma")]] double runAvx2(Workspace& memory, bool inRegisters) {
  return Loops<4>::run(memory, inRegisters);
}
#endif

double run(Backend backend, Workspace& memory, bool inRegisters) {
#ifdef __x86_64__
  if (backend == Backend::Avx512) return runAvx512(memory, inRegisters);
  if (backend == Backend::Avx2) return runAvx2(memory, inRegisters);
#endif
  return backend == Backend::Sse4 ? Loops<2>::run(memory, inRegisters) : Loops<1>::run(memory, inRegisters);
}

/// The best of several rounds, since other work can only slow a round down.
double measure(Backend backend, bool inRegisters) {
  constexpr int rounds = 10;
  constexpr double secondsPerRound = 0.01;
  std::vector<Workspace> memory(1);
  std::minstd_rand generator;
  for (auto& task : memory[0].arguments) std::ranges::generate(task, [&] { return generator() % currents; });
  double best = 0;
  for (int round = 0; round < rounds; ++round) {
    const Stopwatch watch;
    double operations = 0;
    while (watch.seconds() < secondsPerRound) operations += run(backend, memory[0], inRegisters);
    best = std::max(best, operations / watch.seconds());
  }
  return best;
}

}  // namespace

double peakFlopsPerSecond(Backend backend) { return measure(backend, true); }
double kernelFlopsPerSecond(Backend backend) { return measure(backend, false); }

}  // namespace madbridge
