#include "request.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <regex>
#include <stdexcept>

#include "shape_file.hpp"

namespace suites {

const char* const flag_help = R"(Times cuBLAS, cuFFT, copies and launches, and checks each output.
  --full                  the full sweep; with shapes, every transposition and placement
  --gemm=SHAPE,...        each N, MxNxK or MxNxKxBATCH. The order is cuBLAS's: column-major C is M by N.
                          For PyTorch's M, N, K use --linear
  --linear=TOKENS,OUT,IN  row-major x @ W.T, where x is TOKENS by IN and W is OUT by IN. A fourth
                          number is a batch, each with a W of its own
  --fft=SHAPE,...         each like 4096, 512x512 or 64x64x64:BATCH. The last side is contiguous
  --gemm_file=PATH, --linear_file=PATH, --fft_file=PATH
                          one shape a line, as text or CSV (at most 50000 shapes and 16 MiB).
                          --gemm_file also replays cuBLASLt's log, and PyTorch's TunableOp results
  --fft_range=FROM:TO     every length of a complex FFT in that range (at most 5000)
  --types=LIST            only these, of fp64, fp32, tf32, fp16, bf16 and fp8
  --layouts=LIST          these transpositions of a GEMM, of nn, nt, tn and tt
  --tune                  also look for faster cuBLASLt algorithms, and faster FFT sizes
The suites' rows have no axes, so --tare_axis and --tare_baseline don't apply.
)";

namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t most_bytes = 16 * mebibyte;

std::string next_block(std::ifstream& file, const std::string& path) {
  std::string bytes(mebibyte, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file.is_open() || file.bad())
    refuse(path + ": can't be read (" + std::strerror(errno) + ").");
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

/// Reads on from `text`, a block at a time. False if that has no line of a log.
bool read_log(request& asked, std::string text, std::ifstream& file, const std::string& path) {
  const std::size_t known = asked.log.calls().size();
  const std::uint64_t before = asked.log.lines();
  bool is_log = false;
  std::size_t others = 0;
  std::string first_other;
  for (std::size_t number = 1; !text.empty(); text += next_block(file, path)) {
    if (file.eof()) text += '\n';
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.find('\n', start)) != npos; start = end + 1, ++number)
      try {
        const std::string_view line(&text[start], end - start);
        if (asked.log.take(line, asked.files, number))
          is_log = true;
        else if (line.find_first_of("0123456789") != npos && line.find("Validator") == npos &&
                 ++others == 1)
          first_other = "line " + std::to_string(number) + ' ' + excerpt(line);
      } catch (const std::invalid_argument& cause) {
        refuse(path + ", line " + std::to_string(number) + ": " + cause.what() + ".");
      }
    if (!is_log) return false;
    text.erase(0, start);
    if (text.size() > mebibyte)
      refuse(path + ", line " + std::to_string(number) + ": is past the limit of 1 MiB.");
  }
  if (!is_log) return false;
  if (asked.log.calls().empty())
    refuse(path + ": this log has no GEMM. Make it with CUBLASLT_LOG_LEVEL=2.");
  const auto added = asked.log.calls().begin() + static_cast<std::ptrdiff_t>(known);
  const auto is_lost = [](const logged_call& each) { return !each.call; };
  const auto end = asked.log.calls().end();
  std::string reading =
      path + ": " + counted(asked.log.lines() - before, "call") + " of a program, in " +
      counted(asked.log.calls().size() - known, known > 0 ? "more row" : "row") + '.';
  if (const auto lost = std::find_if(added, end, is_lost); lost != end)
    reading += "\n  Rows that can't be replayed, and are listed as skipped: " +
               std::to_string(std::count_if(lost, end, is_lost)) + ". The first is " + lost->name +
               ": " + lost->reason + '.';
  if (others > 0)
    reading += "\n  Lines that aren't the log's: " + std::to_string(others) + ". The first is " +
               first_other + '.';
  asked.readings.push_back(reading);
  return true;
}

std::string_view last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  return text.substr(text.rfind('\n') + 1);
}

std::vector<shape> read_file(request& asked, family of, const std::string& path) {
  ++asked.files;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  while (!file.eof() && text.size() <= most_bytes) text += next_block(file, path);
  const bool is_whole = text.size() <= most_bytes;
  if (is_whole) text = plain_text(text);
  if (of == family::gemm && read_log(asked, text, file, path)) return {};
  if (text.find("[cublasLt][") != npos ||
      (of != family::gemm && call_log().take(last_line(text), 1, 1)))
    refuse(path + ": give a program's log to --gemm_file.");
  if (text.find("I! cuBLAS") != npos)
    refuse(path + ": this is cuBLAS's own log. Make cuBLASLt's, with CUBLASLT_LOG_LEVEL=2.");
  if (!is_whole)
    refuse(path +
           ": is past the limit of 16 MiB. A log may be longer, if it is UTF-8 and begins within "
           "that.");
  const shape_file read = shapes_of_file(of, text, path);
  asked.readings.push_back(read.reading);
  return read.shapes;
}

void add_choices(fields& to, const std::string& flag, const std::string& value,
                 const std::string& known) {
  if (split(value, ",").empty()) refuse(flag + " needs some of: " + known + ".");
  for (const std::string& each : split(value, ",")) {
    if (!among(to.emplace_back(word_of(each)), known))
      refuse((flag + ": " + excerpt(each)).append(" is none of: ").append(known) + '.');
  }
}

void add_range(std::vector<std::int64_t>& lengths, const std::string& value) {
  std::smatch ends;
  if (!std::regex_match(value, ends, std::regex(R"((\d{1,9}):(\d{1,9}))")))
    refuse("--fft_range: " + excerpt(value) + " is not FROM:TO, with at most nine digits each.");
  const std::int64_t from = std::stoll(ends[1]);
  const std::int64_t to = std::stoll(ends[2]);
  if (from < 2 || to < from) refuse("--fft_range: FROM must be 2 or more, and TO no less.");
  if (to - from + static_cast<std::int64_t>(lengths.size()) >= 5000)
    refuse("--fft_range: the limit is 5000 lengths.");
  for (std::int64_t n = from; n <= to; ++n) lengths.push_back(n);
}

/// False for a flag that isn't the suites'.
bool take_flag(request& asked, const std::string& argument) {
  if (argument == "--full") return asked.full = true;
  if (argument == "--tune") return asked.tune = true;
  const std::string flag = argument.substr(0, argument.find('='));
  if (!among(flag,
             "--gemm --fft --linear --gemm_file --fft_file --linear_file --fft_range --types "
             "--layouts"))
    return false;
  if (argument.size() <= flag.size() + 1) refuse(flag + " needs a value, after an equals sign.");
  const std::string value = argument.substr(flag.size() + 1);
  if (flag == "--types") {
    add_choices(asked.types, flag, value, "fp64 fp32 tf32 fp16 bf16 fp8");
  } else if (flag == "--layouts") {
    add_choices(asked.layouts, flag, value, "nn nt tn tt");
  } else if (flag == "--fft_range") {
    add_range(asked.fft_lengths, value);
  } else {
    const family of = flag[2] == 'g' ? family::gemm : flag[2] == 'f' ? family::fft : family::linear;
    const bool is_file = flag.find("_file") != npos;
    const auto shapes = is_file ? read_file(asked, of, value) : shapes_of_flag(of, value, flag);
    for (const shape& each : shapes) asked.shapes[of].push_back(each);
    if (!is_file && shapes.size() > 1 && value.find_first_of("xX") == npos)
      asked.readings.push_back(flag + ": " + counted(shapes.size(), "shape") +
                               ". The sizes of one shape have x between them.");
  }
  return true;
}

}  // namespace

request take_request(std::vector<char*>& arguments) {
  request asked;
  for (auto next = arguments.begin() + 1; next != arguments.end();)
    next = take_flag(asked, *next) ? arguments.erase(next) : next + 1;
  if (asked.tune && asked.shapes.empty() && asked.log.calls().empty())
    refuse(
        "--tune needs shapes: give --gemm, --linear or --fft, or a file. It leaves --fft_range "
        "alone.");
  return asked;
}

}  // namespace suites
