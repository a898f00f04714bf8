#pragma once

// What a run says of itself before its first row.

#include <tare/detail/cuda/machine_fields.hpp>
#include <tare/detail/gbench/program_state.hpp>
#include <tare/detail/output/sink.hpp>

namespace tare::detail::gbench {

/// Makes the flag's device current, or else the one that is, and returns its ordinal.
inline int select_device(std::optional<int> wanted) {
  require_device(wanted.value_or(0), "--tare_device");
  const int device = wanted ? *wanted : current_device();
  TARE_CHECK(cudaSetDevice(device));
  return device;
}

inline void add_host(fields& context, const benchmark::BenchmarkReporter::Context& host) {
  add_date(context);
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

/// For the current device, or for those of --tare_devices.
inline run_header header_of(const benchmark::BenchmarkReporter::Context& host,
                            const std::string& command, const program_state& program) {
  const flags& given = program.given;
  run_header header;
  add_host(header.context, host);
  add_machine(header.context, given.devices ? given.devices->front() : current_device());
  if (given.devices) add_cards(header.context, *given.devices);
  if (given.shard) {
    header.context.number("tare_shard", given.shard->index);
    header.context.number("tare_shards", given.shard->count);
    header.context.text("tare_shard_set", program.shard_set);
  }
  header.context.text("tare_command", command);
  if (const auto* custom = benchmark::internal::GetGlobalContext()) header.notes = *custom;
  const std::size_t hidden = std::string_view("/iterations:1/manual_time").size();
  header.name_width = std::max(host.name_field_width, hidden) - hidden;
  if (given.devices) header.name_width += device_part(given).size() + 1;
  return header;
}

}  // namespace tare::detail::gbench
