#include <dlfcn.h>

#include <iostream>
#include <tare/tare.hpp>

#include "plugin/probe.hpp"

/// Takes the plug-in's path.
int main(int, char** argv) {
  try {
    tare::measure([](cudaStream_t) {});
  } catch (const std::exception& failure) {
    std::cout << failure.what() << '\n';
  }
  void* plugin = dlopen(argv[1], RTLD_NOW);
  const auto probe_of_plugin = reinterpret_cast<int* (*)()>(dlsym(plugin, "probe_of_plugin"));
  if (probe_of_plugin == nullptr || probe_of_plugin() != &tare::detail::process_wide::probe) {
    std::cerr << "the plug-in doesn't share the program's variable\n";
    return 1;
  }
#ifndef TARE_COMPILED
  std::cerr << "TARE_COMPILED is not defined\n";
  return 1;
#endif
}
