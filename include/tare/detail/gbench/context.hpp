#pragma once

// The "context" of a result file: the card, the software and the host.

#include <benchmark/benchmark.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <array>
#include <cctype>
#include <cstddef>
#include <ctime>
#include <fstream>
#include <optional>
#include <string>
#include <tare/check.hpp>
#include <tare/detail/device.hpp>
#include <tare/detail/gbench/fields.hpp>
#include <tare/memory.hpp>
#include <tare/version.hpp>
#include <vector>

namespace tare::detail::gbench {

inline constexpr int format_version = 1;

/// Makes the flag's device current, or else the one that is, and returns its ordinal.
TARE_DETAIL_COLD inline int select_device(std::optional<int> wanted) {
  require_device(wanted.value_or(0), "--tare_device");
  const int device = wanted ? *wanted : current_device();
  TARE_CHECK(cudaSetDevice(device));
  return device;
}

/// As nvidia-smi writes it.
TARE_DETAIL_COLD inline std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += format("%02x", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

/// The first word of the kernel module's banner that looks like a version.
TARE_DETAIL_COLD inline void add_driver_release(fields& context) {
  std::ifstream banner("/proc/driver/nvidia/version");
  for (std::string word; banner >> word && word != "GCC";) {
    if (word.find_first_not_of("0123456789.") == std::string::npos &&
        word.find('.') != std::string::npos) {
      return context.text("tare_driver_release", word);
    }
  }
}

/// Asks a library that the program has loaded, so that the adapter needn't link it.
TARE_DETAIL_COLD inline void add_library_version(fields& context, const char* key,
                                                 const char* get_property) {
  const auto ask = reinterpret_cast<int (*)(int, int*)>(dlsym(RTLD_DEFAULT, get_property));
  int major = 0;
  int minor = 0;
  int patch = 0;
  if (ask != nullptr && ask(MAJOR_VERSION, &major) == 0 && ask(MINOR_VERSION, &minor) == 0 &&
      ask(PATCH_LEVEL, &patch) == 0) {
    context.text(key, format("%d.%d.%d", major, minor, patch));
  }
}

TARE_DETAIL_COLD inline void add_card(fields& context) {
  cudaDeviceProp card{};
  TARE_CHECK(cudaGetDeviceProperties(&card, current_device()));
  context.number("tare_device", current_device());
  context.text("tare_gpu_name", card.name);
  context.text("tare_gpu_uuid", uuid_text(card.uuid));
  context.text("tare_compute_capability", format("%d.%d", card.major, card.minor));
  context.number("tare_sm_count", card.multiProcessorCount);
  context.number("tare_memory_bytes", card.totalGlobalMem);
  context.number("tare_l2_bytes", card.l2CacheSize);
  context.number("tare_peak_bytes_per_second", rated_bandwidth());
}

TARE_DETAIL_COLD inline void add_software(fields& context) {
  int version = 0;
  const auto dotted = [&] { return format("%d.%d", version / 1000, version % 1000 / 10); };
  TARE_CHECK(cudaDriverGetVersion(&version));
  context.text("tare_driver_version", dotted());
  add_driver_release(context);
  TARE_CHECK(cudaRuntimeGetVersion(&version));
  context.text("tare_runtime_version", dotted());
  add_library_version(context, "tare_cublas_version", "cublasGetProperty");
  add_library_version(context, "tare_cufft_version", "cufftGetProperty");
}

TARE_DETAIL_COLD inline void add_host(fields& context,
                                      const benchmark::BenchmarkReporter::Context& host) {
  std::array<char, 32> date{};
  const std::time_t now = std::time(nullptr);
  std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%S+00:00", std::gmtime(&now));
  context.text("date", date.data());
  context.text("host_name", host.sys_info.name);
  context.text("executable", benchmark::BenchmarkReporter::Context::executable_name);

  const benchmark::CPUInfo& cpu = host.cpu_info;
  context.number("num_cpus", cpu.num_cpus);
  context.number("mhz_per_cpu", std::round(cpu.cycles_per_second / 1e6));
  if (cpu.scaling != benchmark::CPUInfo::UNKNOWN) {
    context.boolean("cpu_scaling_enabled", cpu.scaling == benchmark::CPUInfo::ENABLED);
  }
  std::vector<std::string> values;
  for (const auto& cache : cpu.caches) {
    fields entry;
    entry.text("type", cache.type);
    entry.number("level", cache.level);
    entry.number("size", cache.size);
    entry.number("num_sharing", cache.num_sharing);
    values.push_back(entry.json());
  }
  context.list("caches", values);
  values.clear();
  for (const double average : cpu.load_avg) values.push_back(json_number(average));
  context.list("load_avg", values);
  context.number("json_schema_version", 1);
}

/// Of the current device.
TARE_DETAIL_COLD inline fields describe_context(const benchmark::BenchmarkReporter::Context& host,
                                                const std::string& command) {
  fields context;
  add_host(context, host);
  context.number("tare_format", format_version);
  context.text("tare_version", TARE_VERSION);
  add_card(context);
  add_software(context);
  context.text("tare_command", command);
  if (const auto* custom = benchmark::internal::GetGlobalContext()) {
    for (const auto& [key, value] : *custom) context.text(context.free_key(key), value);
  }
  return context;
}

}  // namespace tare::detail::gbench
