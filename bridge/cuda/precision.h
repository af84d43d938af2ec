#pragma once

#include <cmath>

#include "bridge/cuda/steps.h"

/// The arithmetic that generated kernels use on a GPU, and how kernels in double precision see the slots.
namespace madbridge::MADBRIDGE_TARGET {

#define MADBRIDGE_KERNEL __device__ __forceinline__

using Real = double;

#ifdef MADBRIDGE_FLOAT

using Work = float;

/// A double's two words are in successive slots.
struct DoubleSlots {
  struct Reference {
    Work* words;
    MADBRIDGE_KERNEL operator Real() const {
      return __hiloint2double(__float_as_int(words[0]), __float_as_int(words[slotStride]));
    }
    MADBRIDGE_KERNEL void operator=(Real x) const {
      words[0] = __int_as_float(__double2hiint(x));
      words[slotStride] = __int_as_float(__double2loint(x));
    }
  };
  Work* first;
  MADBRIDGE_KERNEL DoubleSlots(Work* slots) : first(slots) {}
  MADBRIDGE_KERNEL Reference operator[](int offset) const { return {first + 2 * offset}; }
};

#else

using Work = double;
using DoubleSlots = Work* __restrict__;

#endif

using WorkScalar = Work;
using WorkSlots = Work* __restrict__;

MADBRIDGE_KERNEL Real splat(double x) { return x; }
MADBRIDGE_KERNEL Work splatWork(Work x) { return x; }
template <class Number>
MADBRIDGE_KERNEL Number mulAdd(Number a, Number b, Number c) {
  return fma(a, b, c);
}
template <class Number>
MADBRIDGE_KERNEL Number mulSub(Number a, Number b, Number c) {
  return fma(a, b, -c);
}
template <class Number>
MADBRIDGE_KERNEL Number negMulAdd(Number a, Number b, Number c) {
  return fma(-a, b, c);
}
template <class Number>
MADBRIDGE_KERNEL Number negMulSub(Number a, Number b, Number c) {
  return fma(-a, b, -c);
}
template <class Number>
MADBRIDGE_KERNEL Number absolute(Number x) {
  return fabs(x);
}
MADBRIDGE_KERNEL Real squareRoot(Real x) { return sqrt(x); }
MADBRIDGE_KERNEL Real withSignOf(Real x, Real sign) { return copysign(x, sign); }
MADBRIDGE_KERNEL Real exponential(Real x) { return x == 0 ? 1 : exp(x); }
MADBRIDGE_KERNEL Real logarithm(Real x) { return log(x); }
MADBRIDGE_KERNEL Real sine(Real x) { return sin(x); }
MADBRIDGE_KERNEL Real cosine(Real x) { return cos(x); }
MADBRIDGE_KERNEL Real angle(Real y, Real x) { return atan2(y, x); }
MADBRIDGE_KERNEL Real power(Real x, Real y) { return pow(x, y); }

}  // namespace madbridge::MADBRIDGE_TARGET
