// One function for each shape of frame, prolog and epilog that compilers emit. `run` goes through them all.

#define SEPARATE __attribute__((noinline))
#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C"
#endif

namespace {

using Number = __UINTPTR_TYPE__;
using Function = Number (*)(Number);

// Hides a value from the optimiser.
template <class Value>
Value opaque(Value value) {
  const volatile Value copy = value;
  return copy;
}

SEPARATE Number leaf(Number n) { return opaque(n) + 1; }

SEPARATE Number frameless_leaf(Number n) { return n * 3 + 1; }

SEPARATE Number many_pushes(Number n) {
  const Number a = leaf(n);
  const Number b = leaf(a);
  const Number c = leaf(b);
  const Number d = leaf(c);
  const Number e = leaf(d);
  const Number f = leaf(e);
  const Number g = leaf(f);
  return frameless_leaf(g) * a * b * c * d * e * f * g * n;
}

template <int Size>
SEPARATE Number local_array(Number n) {
  volatile char bytes[Size];
  bytes[n % Size] = 1;
  return many_pushes(n) + bytes[n % Size];
}

SEPARATE Number variable_frame(Number n) {
  auto* bytes = static_cast<volatile char*>(__builtin_alloca(n * 1000));
  bytes[0] = 1;
  return many_pushes(n) + bytes[0];
}

SEPARATE Number aligned_frame(Number n) {
  alignas(128) volatile Number value = n;
  return variable_frame(value) + value;
}

SEPARATE Number saves_xmm(Number n) {
  const double x = opaque(1.5);
  const double y = opaque(2.5);
  return static_cast<Number>(static_cast<double>(leaf(n)) * x + y);
}

SEPARATE Number tail_call(Number n) { return many_pushes(leaf(n) + n); }

SEPARATE Number indirect_tail_call(Function function, Number n) { return function(leaf(n) + n); }

SEPARATE Number recursive(Number n) { return n < 2 ? leaf(n) : recursive(n - 1) ^ recursive(n - 2) * 3; }

SEPARATE Number jump_table(Number n) {
  switch (leaf(n)) {
    case 1:
      return leaf(n) * n;
    case 2:
      return tail_call(n);
    case 3:
      return saves_xmm(n) - n;
    case 4:
      return frameless_leaf(n) ^ n;
    case 5:
      return recursive(n) + 7;
    default:
      return n;
  }
}

SEPARATE __attribute__((cold)) Number rare(Number n) { return opaque(n) - 1; }

// GCC moves the branch to a part of its own, with jumps there and back.
SEPARATE Number split(Number n) {
  Number sum = leaf(n);
  if (sum > 3) sum += rare(sum) * rare(n);
  return many_pushes(sum) + sum;
}

// LLVM puts vzeroupper inside the epilog.
SEPARATE __attribute__((target("avx"))) Number wide_vectors(Number n) {
  using Vector = float __attribute__((vector_size(32), aligned(1)));
  static volatile Vector vector;
  const Number result = leaf(n);
  vector = vector + vector;
  return result + n;
}

#ifdef __i386__
// These pop their own arguments, which their caller's code does not show.
SEPARATE __attribute__((stdcall)) Number pops_three(Number a, Number b, Number c) { return many_pushes(a) + b * c; }

SEPARATE __attribute__((fastcall)) Number pops_one(Number a, Number b, Number c) { return leaf(a) * b + c; }

SEPARATE __attribute__((stdcall)) Number pops_by_tail_call(Number a, Number b, Number c) {
  return pops_three(b, leaf(c), a);
}

SEPARATE Number each_convention(Number n) {
  const auto three = opaque(&pops_three);
  const auto one = opaque(&pops_one);
  Number sum = three(n, leaf(n), 3);
  sum += one(sum, n, pops_three(n, 2, sum));
  sum += three(sum, one(1, 2, n), opaque(&pops_by_tail_call)(n, sum, 5));
  return sum + pops_one(n, sum, 7);
}
#else
Number each_convention(Number n) { return n; }
#endif

}  // namespace

EXPORTED Number run() {
  const Number n = opaque(9);
  Number sum = local_array<200>(n) + local_array<10'000>(n) + local_array<600'000>(n);
  sum += aligned_frame(n) + split(n) + wide_vectors(n) + indirect_tail_call(opaque<Function>(tail_call), n);
  for (Number choice = 0; choice < n; ++choice) sum += jump_table(choice);
  return sum + each_convention(n);
}
