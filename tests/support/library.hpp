#pragma once

#include <functional>
#include <tare/tare.hpp>

/// All that a library built from library.cpp exports: `tare::measure`, from its own copy of tare.
extern "C" [[gnu::visibility("default")]] void measure_in_library(
    const std::function<void(cudaStream_t)>& body, const tare::options& given, tare::result& r);
