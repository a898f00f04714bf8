#pragma once

// The way into the adapter. Under tare::compiled, and in nvcc's pass for the device, users' files
// see only the declarations.

#include <tare/detail/gbench/declarations.hpp>

// What follows is compiled unoptimized, and users' own code may need these.
#if defined(TARE_DETAIL_DEFINES_ADAPTER) || defined(TARE_HAS_CUPTI)
#include <tare/detail/base/opt_in_standard.hpp>
#endif
// clang-format off
#include <tare/detail/base/unoptimized_begin.hpp>
#ifdef TARE_DETAIL_DEFINES_ADAPTER
#include <tare/detail/gbench/program.hpp>
#include <tare/detail/gbench/ranked_row.hpp>
#endif
#if defined(TARE_HAS_CUPTI) && !defined(__CUDA_ARCH__)  // the target tare::cupti defines it
#include <tare/detail/gbench/explainer.hpp>
#endif
#include <tare/detail/base/unoptimized_end.hpp>
// clang-format on
