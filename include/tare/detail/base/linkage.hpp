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

// For state that a process has one of, also across shared libraries built with hidden visibility.
// It goes in the namespace tare::detail::process_wide, which .cmake/process-wide.list exports from
// programs. None of it may own a CUDA resource, which would be freed after the runtime is gone.
#if defined(__GNUC__)
#define TARE_DETAIL_PROCESS_WIDE __attribute__((visibility("default")))
#else
#define TARE_DETAIL_PROCESS_WIDE
#endif
