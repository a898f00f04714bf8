#include "support/library.hpp"

void measure_in_library(const std::function<void(cudaStream_t)>& body, const tare::options& given,
                        tare::result& r) {
  r = tare::measure(body, given);
}
