// Includes one target's header, and calls the library that the target must bring.

#if defined(WITH_cublas)
#include <tare/cublas.hpp>
bool works(int& version) { return cublasGetProperty(MAJOR_VERSION, &version) == 0; }

#elif defined(WITH_cufft)
#include <tare/cufft.hpp>
bool works(int& version) { return cufftGetVersion(&version) == 0; }

#elif defined(WITH_cupti)
#include <cupti.h>

#include <tare/cupti.hpp>
bool works(int&) {
  std::uint32_t version = 0;
  return cuptiGetVersion(&version) == 0;
}

#elif defined(WITH_gbench)
#include <tare/gbench.hpp>
bool works(int&) { return benchmark::GetBenchmarkFilter().empty(); }

#else
#include <tare/tare.hpp>
bool works(int&) { return *cudaGetErrorName(cudaSuccess) != 0; }
#endif

int main() {
  int version = 0;
  return works(version) ? 0 : 1;
}
