#pragma once

#include "bridge/cpu/lanes.h"

/// The working precision, which currents and amplitudes have, and how kernels in double precision see the slots.
///
/// With MADBRIDGE_FLOAT a slot holds twice the events. A double then takes two slots, and a kernel in double precision
/// runs twice, on each half of the events.
namespace madbridge::MADBRIDGE_TARGET {

#ifdef MADBRIDGE_FLOAT

constexpr int halves = 2;
using WorkScalar = float;
using Work = float __attribute__((vector_size(sizeof(Real))));
using HalfWork = float __attribute__((vector_size(sizeof(Real) / 2), may_alias));
using WorkBits = std::int32_t __attribute__((vector_size(sizeof(Real))));

MADBRIDGE_FUSED_OPERATIONS(Work, ps)

MADBRIDGE_KERNEL Work absolute(Work x) { return reinterpret_cast<Work>(reinterpret_cast<WorkBits>(x) & INT32_MAX); }

struct DoubleSlots {
  Real* first;
  Real& operator[](long slot) const { return first[halves * slot]; }
};

struct WorkSlots {
  struct Reference {
    HalfWork* floats;
    operator Real() const { return __builtin_convertvector(*floats, Real); }  // NOLINT(google-explicit-constructor)
    // NOLINTNEXTLINE(misc-unconventional-assign-operator)
    void operator=(Real x) const { *floats = __builtin_convertvector(x, HalfWork); }
  };
  HalfWork* first;
  Reference operator[](long slot) const { return {first + halves * slot}; }
};

MADBRIDGE_KERNEL void bind(DoubleSlots& slots, char* address, int half) {
  slots.first = reinterpret_cast<Real*>(address) + half;
}
MADBRIDGE_KERNEL void bind(WorkSlots& slots, char* address, int half) {
  slots.first = reinterpret_cast<HalfWork*>(address) + half;
}

#else

constexpr int halves = 1;
using WorkScalar = double;
using Work = Real;
using DoubleSlots = Real*;
using WorkSlots = Real*;

#endif

template <class Slot>
MADBRIDGE_KERNEL void bind(Slot*& slots, char* address, int /*half*/) {
  slots = reinterpret_cast<Slot*>(address);
}

MADBRIDGE_KERNEL Work splatWork(WorkScalar x) { return x - Work{}; }

}  // namespace madbridge::MADBRIDGE_TARGET
