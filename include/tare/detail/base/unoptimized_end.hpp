// See unoptimized_begin.hpp.

#ifdef TARE_DETAIL_UNOPTIMIZED
#undef TARE_DETAIL_UNOPTIMIZED
#pragma GCC pop_options
#endif
