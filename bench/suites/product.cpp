#include "product.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <array>
#include <cmath>

#include "checked.hpp"

namespace suites {
namespace {

/// Calls `use` with a null pointer to the element's type.
template <class Use>
auto as_type(element of, const Use& use) {
  switch (of) {
    case element::fp64:
      return use(static_cast<double*>(nullptr));
    case element::fp32:
      return use(static_cast<float*>(nullptr));
    case element::fp16:
      return use(static_cast<__half*>(nullptr));
    case element::bf16:
      return use(static_cast<__nv_bfloat16*>(nullptr));
    case element::e4m3:
      return use(static_cast<__nv_fp8_e4m3*>(nullptr));
    default:
      return use(static_cast<__nv_fp8_e5m2*>(nullptr));
  }
}

cudaDataType data_type(const matrix& of) {
  constexpr std::array types{CUDA_R_64F,  CUDA_R_32F,     CUDA_R_16F,
                             CUDA_R_16BF, CUDA_R_8F_E4M3, CUDA_R_8F_E5M2};
  return types.at(static_cast<std::size_t>(of.element));
}

cublasComputeType_t compute_type(type of) {
  if (of == type::fp64) return CUBLAS_COMPUTE_64F;
  return of == type::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

std::size_t width_of(const matrix& of) {
  return as_type(of.element, [](auto* typed) { return sizeof *typed; });
}

/// Those of its own, without the gaps between them.
std::size_t elements_of(const matrix& of, int batch) {
  const std::size_t apart = tare::checked_size(of.rows, of.columns, of.stride == 0 ? 1 : batch);
  return std::min<std::size_t>(apart, of.place_of(apart - 1) + 1);  // they may overlap
}

/// For each of the libraries' functions that set an attribute.
template <class Set, class Object, class Attribute, class Value>
void set(Set setter, Object object, Attribute attribute, Value value) {
  TARE_CHECK(setter(object, attribute, &value, sizeof value));
}

template <class Value>
std::string setting(const algorithm& chosen, const char* name,
                    cublasLtMatmulAlgoConfigAttributes_t attribute) {
  Value value = 0;
  std::size_t written = 0;
  TARE_CHECK(cublasLtMatmulAlgoConfigGetAttribute(&chosen.algo, attribute, &value, sizeof value,
                                                  &written));
  return name + std::to_string(value);
}

}  // namespace

std::string settings_of(const algorithm& chosen) {
  return setting<std::int32_t>(chosen, "ID=", CUBLASLT_ALGO_CONFIG_ID) +
         setting<std::uint32_t>(chosen, " TILE_ID=", CUBLASLT_ALGO_CONFIG_TILE_ID) +
         setting<std::uint32_t>(chosen, " STAGES_ID=", CUBLASLT_ALGO_CONFIG_STAGES_ID) +
         setting<std::int32_t>(chosen, " SPLITK_NUM=", CUBLASLT_ALGO_CONFIG_SPLITK_NUM) +
         setting<std::uint32_t>(chosen,
                                " REDUCTION_SCHEME=", CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME) +
         setting<std::uint32_t>(chosen, " CTA_SWIZZLING=", CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING) +
         setting<std::uint32_t>(chosen, " CUSTOM_OPTION=", CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION) +
         setting<std::uint16_t>(chosen, " INNER_SHAPE_ID=", CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID) +
         setting<std::uint16_t>(chosen,
                                " CLUSTER_SHAPE_ID=", CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID) +
         ", and " + std::to_string(chosen.workspaceSize) + " bytes of workspace";
}

product::operand::operand(const matrix& shape, int batch, std::uint64_t seed)
    : element(shape.element), layout(nullptr, cublasLtMatrixLayoutDestroy) {
  const std::size_t count =
      shape.place_of(tare::checked_size(shape.rows, shape.columns, batch) - 1) + 1;
  bytes = tare::device_buffer<std::byte>(tare::checked_size(count, width_of(shape)));
  values = as_type(shape.element, [&](auto* typed) {
    tare::fill_random(reinterpret_cast<decltype(typed)>(bytes.data()), count, seed);
    return seeded<std::remove_pointer_t<decltype(typed)>>(seed);
  });
  cublasLtMatrixLayout_t made = nullptr;
  TARE_CHECK(cublasLtMatrixLayoutCreate(&made, data_type(shape), shape.rows, shape.columns,
                                        static_cast<std::int64_t>(shape.pitch)));
  layout.reset(made);
  if (batch == 1) return;
  set(cublasLtMatrixLayoutSetAttribute, made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch);
  set(cublasLtMatrixLayoutSetAttribute, made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
      shape.stride);
}

tare::operand product::operand::as_input() const {
  return as_type(element, [&](const auto* typed) {
    return tare::input(reinterpret_cast<decltype(typed)>(bytes.data()),
                       bytes.size() / sizeof *typed);
  });
}

product::product(const gemm_call& call)
    : call_(call),
      blas_(call.type == type::tf32 ? tare::cublas::math::tf32 : tare::cublas::math::standard,
            std::max<std::size_t>(tare::cublas::handle::default_workspace_bytes,
                                  call.lt_workspace.value_or(0))),
      a_(call.a, call.batch, 1),
      b_(call.b, call.batch, 2),
      c_(call.c, call.batch, 3),
      // With FP8 inputs the bias is never FP32.
      bias_({call.type == type::fp8 && call.c.element == element::fp32 ? element::bf16
                                                                       : call.c.element,
             call.c.rows, 1, call.c.rows, 0},
            1, 4),
      right_(gemm_reference(call, a_.values, b_.values, c_.values, bias_.values)),
      scale_(std::vector<float>{1}),
      description_(nullptr, cublasLtMatmulDescDestroy) {
  describe();
  if (call.lt_workspace) default_ = algorithms(1, *call.lt_workspace);
}

void product::describe() {
  cublasLtMatmulDesc_t made = nullptr;
  TARE_CHECK(cublasLtMatmulDescCreate(&made, compute_type(call_.type),
                                      call_.type == type::fp64 ? CUDA_R_64F : CUDA_R_32F));
  description_.reset(made);
  const auto choose = [made](cublasLtMatmulDescAttributes_t attribute, auto value) {
    set(cublasLtMatmulDescSetAttribute, made, attribute, value);
  };
  choose(CUBLASLT_MATMUL_DESC_TRANSA, operation(call_.transpose_a));
  choose(CUBLASLT_MATMUL_DESC_TRANSB, operation(call_.transpose_b));
  constexpr std::array without_bias{CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU,
                                    CUBLASLT_EPILOGUE_GELU};
  constexpr std::array with_bias{CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS,
                                 CUBLASLT_EPILOGUE_GELU_BIAS};
  choose(CUBLASLT_MATMUL_DESC_EPILOGUE,
         (call_.bias ? with_bias : without_bias).at(static_cast<std::size_t>(call_.activation)));
  if (call_.bias) choose(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias_.bytes.data());
  if (call_.scales) choose(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scale_.data());
  if (call_.scales) choose(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scale_.data());
  if (call_.fast_accumulation) choose(CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{1});
}

tare::work product::work() const {
  const auto bytes = [&](const matrix& of) { return elements_of(of, call_.batch) * width_of(of); };
  return {bytes(call_.a) + bytes(call_.b) + (call_.beta ? 2 : 1) * bytes(call_.c) +
              (call_.bias ? bias_.bytes.size() : 0),
          tare::cublas::gemm_work<float>(call_.m, call_.n, call_.k, call_.batch).flops};
}

std::vector<algorithm> product::algorithms(int count, std::size_t workspace) {
  cublasLtMatmulPreference_t wishes = nullptr;
  TARE_CHECK(cublasLtMatmulPreferenceCreate(&wishes));
  const owner<cublasLtMatmulPreference_t> owned(wishes, cublasLtMatmulPreferenceDestroy);
  set(cublasLtMatmulPreferenceSetAttribute, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
      std::uint64_t{workspace});
  std::vector<algorithm> found(static_cast<std::size_t>(count));
  int real = 0;
  const cublasStatus_t search = cublasLtMatmulAlgoGetHeuristic(
      lt(nullptr), description_.get(), a_.layout.get(), b_.layout.get(), c_.layout.get(),
      c_.layout.get(), wishes, count, found.data(), &real);
  if (search != CUBLAS_STATUS_NOT_SUPPORTED) TARE_CHECK(search);
  found.resize(static_cast<std::size_t>(real));
  return found;
}

void product::enqueue(cudaStream_t stream, const algorithm* chosen) {
  const gemm_call& g = call_;
  const std::array doubles{1.0, g.beta ? gemm_call::beta_value : 0};
  const std::array floats{1.0F, static_cast<float>(doubles[1])};
  const auto scalar = [&](std::size_t i) -> const void* {
    if (g.type == type::fp64) return &doubles.at(i);
    return &floats.at(i);
  };
  const void* const a = a_.bytes.data();
  const void* const b = b_.bytes.data();
  void* const c = c_.bytes.data();
  const auto pitch = [](const matrix& of) { return static_cast<int>(of.pitch); };
  const auto stride = [](const matrix& of) { return static_cast<long long>(of.stride); };
  if (chosen != nullptr || g.lt_workspace) {
    TARE_CHECK(cublasLtMatmul(lt(stream), description_.get(), scalar(0), a, a_.layout.get(), b,
                              b_.layout.get(), scalar(1), c, c_.layout.get(), c, c_.layout.get(),
                              &(chosen != nullptr ? *chosen : default_.at(0)).algo,
                              blas_.workspace(), blas_.workspace_bytes(), stream));
  } else if (g.batch == 1) {
    TARE_CHECK(cublasGemmEx(blas_.on(stream), operation(g.transpose_a), operation(g.transpose_b),
                            g.m, g.n, g.k, scalar(0), a, data_type(g.a), pitch(g.a), b,
                            data_type(g.b), pitch(g.b), scalar(1), c, data_type(g.c), pitch(g.c),
                            compute_type(g.type), CUBLAS_GEMM_DEFAULT));
  } else {
    TARE_CHECK(cublasGemmStridedBatchedEx(
        blas_.on(stream), operation(g.transpose_a), operation(g.transpose_b), g.m, g.n, g.k,
        scalar(0), a, data_type(g.a), pitch(g.a), stride(g.a), b, data_type(g.b), pitch(g.b),
        stride(g.b), scalar(1), c, data_type(g.c), pitch(g.c), stride(g.c), g.batch,
        compute_type(g.type), CUBLAS_GEMM_DEFAULT));
  }
}

std::optional<tare::output_error> product::check(const algorithm* chosen) {
  tare::operands read{a_.as_input(), b_.as_input()};
  if (call_.bias) read.add(bias_.as_input());
  if (call_.scales) read.add(tare::input(scale_));
  return as_type(call_.c.element, [&](auto* typed) {
    auto* const c = reinterpret_cast<decltype(typed)>(c_.bytes.data());
    const std::size_t count = c_.bytes.size() / sizeof *c;
    call_.beta ? tare::fill_random(c, count, 3) : tare::fill_nan(c, count);
    if (call_.beta) read.add(tare::in_out(c, count));
    whole_output<std::remove_pointer_t<decltype(typed)>> out{c, count};
    // The gaps between its columns and matrices must keep their poison.
    if (!call_.beta) out.gaps = count - elements_of(call_.c, call_.batch);
    // The card's GELU has an approximate tanh, which tare would count as wrong. The sums are about
    // sqrt(k) / 3 in size, so this leaves room for their rounding to BF16 too.
    if (call_.activation == activation::gelu) out.tolerance = std::sqrt(call_.k + 8.0) / 64;
    return check_output([&](cudaStream_t s) { enqueue(s, chosen); }, read, out, right_);
  });
}

}  // namespace suites
