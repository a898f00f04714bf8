#pragma once

// A result as bytes, for another rank that runs the same build of tare.

#include <tare/detail/base/placing.hpp>

namespace tare::detail::mpi {

/// Takes `bytes`, a packer or an unpacker, through all parts of a result but its phases.
template <class Bytes, class Data>
void for_each_part(Bytes& bytes, Data& r) {
  const auto with_finding = [&](auto& seen) {
    bytes.plain(&seen.pitfall, 1);
    bytes.plain(&seen.accepted, 1);
    for (auto* text : {&seen.evidence, &seen.remedy, &seen.phase}) bytes.list(*text);
    bytes.list(seen.samples);
  };
  using figures = std::conditional_t<std::is_const_v<Data>, const result_figures, result_figures>;
  // A copy, since the derived class may keep members in the padding of its base.
  result_figures plain = static_cast<figures&>(r);
  bytes.plain(&plain, 1);
  if constexpr (!std::is_const_v<Data>) static_cast<figures&>(r) = plain;
  bytes.list(r.name);
  bytes.list(r.samples);
  bytes.list(r.chunks);
  bytes.size(r.operations);
  for (auto& each : r.operations) {
    bytes.list(each.name);
    bytes.plain(&each.kind, 1);
    bytes.plain(&each.bytes, 1);
  }
  bytes.size(r.findings);
  for (auto& seen : r.findings) with_finding(seen);
  if (bytes.has(r.disqualified_by)) with_finding(*r.disqualified_by);
  bytes.size(r.phases);
}

class packer {
 public:
  explicit packer(const result& r) {
    for_each_part(*this, result_access::data(r));
    for (const result& phase : r.phases()) for_each_part(*this, result_access::data(phase));
  }

  [[nodiscard]] const std::string& bytes() const noexcept { return bytes_; }

  template <class T>
  void plain(const T* values, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    bytes_.append(reinterpret_cast<const char*>(values), count * sizeof(T));
  }
  template <class List>
  void size(const List& values) {
    const std::size_t count = values.size();
    plain(&count, 1);
  }
  template <class List>
  void list(const List& values) {
    size(values);
    plain(values.data(), values.size());
  }
  bool has(const std::optional<finding>& seen) {
    const bool there = seen.has_value();
    plain(&there, 1);
    return there;
  }

 private:
  std::string bytes_;
};

class unpacker {
 public:
  explicit unpacker(std::string_view bytes) noexcept : left_(bytes) {}

  result whole() {
    const std::shared_ptr<result_data> made = next();
    for (result& phase : made->phases) phase = result(next());
    return result(made);
  }

  template <class T>
  void plain(T* values, std::size_t count) {
    left_.remove_prefix(left_.copy(reinterpret_cast<char*>(values), count * sizeof(T)));
  }
  template <class List>
  void size(List& values) {
    std::size_t count = 0;
    plain(&count, 1);
    values.resize(count);
  }
  template <class List>
  void list(List& values) {
    size(values);
    plain(values.data(), values.size());
  }
  bool has(std::optional<finding>& seen) {
    bool there = false;
    plain(&there, 1);
    if (there) seen.emplace();
    return there;
  }

 private:
  std::shared_ptr<result_data> next() {
    auto made = std::make_shared<result_data>();
    for_each_part(*this, *made);
    return made;
  }

  std::string_view left_;
};

}  // namespace tare::detail::mpi
