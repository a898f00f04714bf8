#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>
#include <tare/detail/base/misuse.hpp>

namespace tare::detail {

/// A file to write. Its errors name `flag_name`, the setting that asked for it.
class output_file {
 public:
  output_file(const char* flag_name, std::string path) : flag_(flag_name), path_(std::move(path)) {}

  [[nodiscard]] bool wanted() const noexcept { return !path_.empty(); }
  [[nodiscard]] std::ofstream& stream() noexcept { return stream_; }

  [[nodiscard]] bool is_regular() const {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path_, ignored);
  }

  [[nodiscard]] bool is(const output_file& other) const {
    std::error_code ignored;
    return is_regular() && std::filesystem::equivalent(path_, other.path_, ignored);
  }

  /// With `keep`, it is only a test that leaves an earlier result in the file as it is.
  void open(bool keep = false) {
    if (!wanted()) return;
    stream_ = std::ofstream(path_, keep ? std::ios::app : std::ios::trunc);
    require_good();
  }

  void flush() {
    if (!stream_.is_open()) return;
    stream_.flush();
    require_good();
  }

 private:
  void require_good() {
    if (stream_) return;
    const int cause = errno;
    stream_.close();  // so that it is said once
    misuse("%s: can't write \"%s\": %s.", flag_, path_.c_str(), std::strerror(cause));
  }

  const char* flag_;
  std::string path_;
  std::ofstream stream_;
};

/// Writes a new file beside `path`, and only then gives it that name. A link is followed.
inline void replace_file(const std::filesystem::path& path, const std::string& content) {
  namespace fs = std::filesystem;
  std::error_code failed;
  std::error_code ignored;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), failed);
  const fs::path draft = target.parent_path() / format(".tare-%08x", std::random_device()());
  if (!failed) {
    std::ofstream out(draft, std::ios::binary);
    out << content;
    out.close();
    if (!out) failed.assign(errno, std::generic_category());
  }
  if (!failed && fs::exists(target, ignored))
    fs::permissions(draft, fs::status(target, ignored).permissions(), ignored);
  if (!failed) fs::rename(draft, target, failed);
  if (!failed) return;
  fs::remove(draft, ignored);
  misuse("can't write \"%s\": %s.", path.string().c_str(), failed.message().c_str());
}

}  // namespace tare::detail
