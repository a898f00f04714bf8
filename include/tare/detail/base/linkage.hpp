#pragma once

// A function marked TARE_DETAIL_ENTRY is all that a user's file needs to see of what lies behind
// it. Header-only, its definition follows. Under the target tare::compiled, which defines
// TARE_COMPILED, only the one source file of that target has the definition.
#ifdef TARE_COMPILED
#define TARE_DETAIL_ENTRY
#else
#define TARE_DETAIL_ENTRY inline
#endif
#if !defined(TARE_COMPILED) || defined(TARE_DETAIL_BUILD_ENGINE)
#define TARE_DETAIL_DEFINES_ENTRIES
#endif

// Every user's file compiles the engine and its messages. None of that runs between two timestamps,
// so optimizing it would only make that compile half as long again. nvcc passes the pragmas on to
// GCC, but warns of them.
#if !defined(__GNUC__) || defined(__clang__) || !defined(__OPTIMIZE__) || defined(TARE_COMPILED)
#define TARE_DETAIL_BEGIN_UNOPTIMIZED
#define TARE_DETAIL_END_UNOPTIMIZED
#elif defined(__NVCC__)
#define TARE_DETAIL_BEGIN_UNOPTIMIZED                                                        \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 1675") _Pragma("GCC push_options") \
      _Pragma("GCC optimize(\"O0\")") _Pragma("nv_diagnostic pop")
#define TARE_DETAIL_END_UNOPTIMIZED _Pragma("GCC pop_options")
#else
#define TARE_DETAIL_BEGIN_UNOPTIMIZED _Pragma("GCC push_options") _Pragma("GCC optimize(\"O0\")")
#define TARE_DETAIL_END_UNOPTIMIZED _Pragma("GCC pop_options")
#endif

// For state that a process has one of, also across shared libraries built with hidden visibility.
// It goes in the namespace tare::detail::process_wide, which .cmake/process-wide.list exports from
// programs. None of it may own a CUDA resource, which would be freed after the runtime is gone.
#if defined(__GNUC__)
#define TARE_DETAIL_PROCESS_WIDE __attribute__((visibility("default")))
#else
#define TARE_DETAIL_PROCESS_WIDE
#endif
