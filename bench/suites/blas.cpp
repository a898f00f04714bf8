// The rows of cuBLAS's vector routines.

#include <string>
#include <tare/cublas.hpp>

#include "checked.hpp"

namespace suites {
namespace {

using benchmark::State;
using tare::checked_size;
using tare::random_buffer;
using tare::cublas::handle;

/// `multiply(stream, a, b, c)` computes `g`.
template <class T, class Multiply>
void time_product(State& state, const gemm_case& g, const tare::work& amount,
                  const Multiply& multiply) {
  const auto a = random_buffer<T>(checked_size(g.m, g.k, g.batch), 1);
  const auto b = random_buffer<T>(checked_size(g.k, g.n, g.batch), 2);
  auto c = poisoned_buffer<T>(checked_size(g.m, g.n, g.batch));
  const auto call = [&](cudaStream_t s) { multiply(s, a.data(), b.data(), c.data()); };
  check_and_measure(state, amount, call, {tare::input(a), tare::input(b)}, c,
                    gemm_reference(gemm_call(g), seeded<T>(1), seeded<T>(2)));
}

template <class T>
constexpr type type_of = std::is_same_v<T, double> ? type::fp64 : type::fp32;

template <class T, auto Gemv>
void gemv(State& state, bool transposed, int m, int n) {
  handle blas;
  const T one = 1;
  const T zero = 0;
  const gemm_case as_gemm{type_of<T>, transposed ? n : m, 1, transposed ? m : n, 1, transposed};
  time_product<T>(state, as_gemm, tare::cublas::gemv_work<T>(m, n),
                  [&](cudaStream_t s, const T* a, const T* x, T* y) {
                    TARE_CHECK(Gemv(blas.on(s), transposed ? CUBLAS_OP_T : CUBLAS_OP_N, m, n, &one,
                                    a, m, x, 1, &zero, y, 1));
                  });
}

template <class T, auto Dot>
void dot(State& state, int n) {
  handle blas;
  time_product<T>(state, {type_of<T>, 1, 1, n}, tare::cublas::dot_work<T>(n),
                  [&](cudaStream_t s, const T* x, const T* y, T* sum) {
                    TARE_CHECK(Dot(blas.on(s, CUBLAS_POINTER_MODE_DEVICE), n, x, 1, y, 1, sum));
                  });
}

// SYR and AXPY add to their output, so it starts random and not poisoned. It grows only linearly
// with the calls, so the timed ones need no restoring.

template <class T, auto Syr>
void syr(State& state, int n) {
  handle blas;
  const T alpha = 0.75;
  const auto x = random_buffer<T>(checked_size(n), 1);
  auto a = random_buffer<T>(checked_size(n, n), 2);
  const auto call = [&](cudaStream_t s) {
    TARE_CHECK(Syr(blas.on(s), CUBLAS_FILL_MODE_LOWER, n, &alpha, x.data(), 1, a.data(), n));
  };
  check_and_measure(state, tare::cublas::syr_work<T>(n), call, {tare::input(x), tare::in_out(a)}, a,
                    syr_reference(x.size(), alpha, seeded<T>(1), seeded<T>(2)));
}

template <class T, auto Axpy>
void axpy(State& state, int n) {
  handle blas;
  const T alpha = 0.75;
  const auto x = random_buffer<T>(checked_size(n), 1);
  auto y = random_buffer<T>(checked_size(n), 2);
  const auto call = [&](cudaStream_t s) {
    TARE_CHECK(Axpy(blas.on(s), n, &alpha, x.data(), 1, y.data(), 1));
  };
  check_and_measure(state, tare::cublas::axpy_work<T>(n), call, {tare::input(x), tare::in_out(y)},
                    y, axpy_reference(x.size(), alpha, seeded<T>(1), seeded<T>(2)));
}

row vector_row(const std::string& family, type element, int n, void (*fp32)(State&, int),
               void (*fp64)(State&, int)) {
  return {family + "/type:" + to_string(element) + "/n:" + std::to_string(n),
          [n, run = element == type::fp64 ? fp64 : fp32](State& state) { run(state, n); }};
}

}  // namespace

row gemv_row(type element, bool transposed, int m, int n) {
  const auto run = element == type::fp64 ? &gemv<double, cublasDgemv> : &gemv<float, cublasSgemv>;
  return {std::string("gemv/type:") + to_string(element) + (transposed ? "/op:t" : "/op:n") +
              "/m:" + std::to_string(m) + "/n:" + std::to_string(n),
          [=](State& state) { run(state, transposed, m, n); }};
}

row syr_row(type element, int n) {
  return vector_row("syr", element, n, syr<float, cublasSsyr>, syr<double, cublasDsyr>);
}

row axpy_row(type element, int n) {
  return vector_row("axpy", element, n, axpy<float, cublasSaxpy>, axpy<double, cublasDaxpy>);
}

row dot_row(type element, int n) {
  return vector_row("dot", element, n, dot<float, cublasSdot>, dot<double, cublasDdot>);
}

}  // namespace suites
