// From here to unoptimized_end.hpp, GCC doesn't optimize. None of that code runs between two
// timestamps, and optimizing it would make every user's compile half as long again. Read first
// whatever users' own code may call, such as the standard headers. It has no include guard.

// nvcc passes the pragmas on to GCC, but warns of them.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && !defined(TARE_COMPILED)
#define TARE_DETAIL_UNOPTIMIZED
#ifdef __NVCC__
#pragma nv_diag_suppress 1675
#endif
#pragma GCC push_options
#pragma GCC optimize("O0")
#ifdef __NVCC__
#pragma nv_diag_default 1675
#endif
#endif
