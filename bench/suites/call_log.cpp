#include "call_log.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <stdexcept>

#include "shapes.hpp"
#include "text.hpp"

namespace suites {
namespace {

constexpr std::string_view trace_mark = "[Trace][cublasLt";

/// From after `start` up to `end`; empty if either is missing.
std::string_view between(std::string_view text, std::string_view start, char end) {
  const std::size_t at = text.find(start);
  const std::size_t stop = at == npos ? npos : text.find(end, at + start.size());
  return stop == npos ? "" : text.substr(at + start.size(), stop - at - start.size());
}

std::uint64_t number_of(const std::string& text, std::uint64_t least,
                        std::uint64_t most = INT32_MAX) {
  const bool plain =
      !text.empty() && text.size() < 19 && text.find_first_not_of("0123456789") == npos;
  if (!plain || std::stoull(text) < least || std::stoull(text) > most)
    refuse(excerpt(text) + " is no size that can be replayed");
  return std::stoull(text);
}

/// The `key=value` words of a descriptor. The log leaves out those that have their default.
class descriptor {
 public:
  descriptor(const std::string& signature, const std::string& name) {
    for (const std::string& word : split(between(signature, name + "=[", ']'), " "))
      values_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    if (values_.empty()) refuse("its line is cut short");
  }

  std::string take(const std::string& key, const char* otherwise = "") {
    const auto found = values_.extract(key);
    return found ? found.mapped() : otherwise;
  }

  /// A setting that nothing took would make it another call.
  void require_all_taken() const {
    if (values_.empty()) return;
    const auto& [key, value] = *values_.begin();
    refuse("it sets " + excerpt(key + '=' + value));
  }

 private:
  std::map<std::string, std::string> values_;
};

template <class Value>
Value chosen(const std::string& name, const char* what, const std::map<std::string, Value>& known) {
  if (known.count(name) == 0) refuse(std::string("it has the ") + what + ' ' + excerpt(name));
  return known.at(name);
}

matrix matrix_in(const std::string& signature, const std::string& name, int& batch) {
  descriptor given(signature, name);
  const matrix made{chosen<element>(given.take("type"), "type",
                                    {{"R_64F", element::fp64},
                                     {"R_32F", element::fp32},
                                     {"R_16F", element::fp16},
                                     {"R_16BF", element::bf16},
                                     {"R_8F_E4M3", element::e4m3},
                                     {"R_8F_E5M2", element::e5m2}}),
                    number_of(given.take("rows"), 1), number_of(given.take("cols"), 1),
                    number_of(given.take("ld"), 1),
                    number_of(given.take("stridedBatchOffset", "0"), 0, most_elements)};
  batch = static_cast<int>(number_of(given.take("batchCount", "1"), 1));
  given.require_all_taken();
  return made;
}

/// Refuses what no library would have run, so that no index leaves its buffer.
gemm_call validated(const gemm_call& call) {
  const gemm_call plain(static_cast<const gemm_case&>(call));
  for (const auto member : {&gemm_call::a, &gemm_call::b, &gemm_call::c}) {
    const matrix& given = call.*member;
    if (given.rows != (plain.*member).rows || given.columns != (plain.*member).columns ||
        given.pitch < given.rows)
      refuse("its matrices don't fit each other");
    if (std::max(given.pitch * given.columns, given.stride) >
        static_cast<std::uint64_t>(most_elements / call.batch))
      refuse("its sizes overflow the limit of 2^56");
  }
  return call;
}

gemm_call from_trace(const std::string& signature) {
  int batch = 1;
  const matrix a = matrix_in(signature, "Adesc", batch);
  const matrix b = matrix_in(signature, "Bdesc", batch);
  const matrix c = matrix_in(signature, "Cdesc", batch);
  const matrix d = matrix_in(signature, "Ddesc", batch);
  if (d.element >= element::e4m3 || c.element != d.element)
    refuse("its output is FP8, or not of C's type");
  descriptor given(signature, "computeDesc");
  const bool tf32 = chosen<bool>(
      given.take("computeType"), "compute type",
      {{"COMPUTE_64F", false}, {"COMPUTE_32F", false}, {"COMPUTE_32F_FAST_TF32", true}});
  const auto is_transposed = [&](const char* key) {
    return chosen<bool>(given.take(key, "OP_N"), "operation",
                        {{"OP_N", false}, {"OP_T", true}, {"OP_C", true}});
  };
  constexpr std::array types{type::fp64, type::fp32, type::fp16, type::bf16, type::fp8, type::fp8};
  gemm_case gemm{tf32 && a.element == element::fp32 ? type::tf32
                                                    : types.at(static_cast<std::size_t>(a.element)),
                 static_cast<int>(d.rows),
                 static_cast<int>(d.columns),
                 0,
                 batch,
                 is_transposed("transa"),
                 is_transposed("transb")};
  gemm.k = static_cast<int>(gemm.transpose_a ? a.rows : a.columns);
  gemm_call call(gemm);
  call.a = a;
  call.b = b;
  call.c = d;
  const std::string epilogue = given.take("epilogue", "EPILOGUE_DEFAULT");
  call.bias = epilogue.find("BIAS") != npos;
  call.activation = chosen<activation>(epilogue, "epilogue",
                                       {{"EPILOGUE_DEFAULT", activation::none},
                                        {"EPILOGUE_BIAS", activation::none},
                                        {"EPILOGUE_RELU", activation::relu},
                                        {"EPILOGUE_RELU_BIAS", activation::relu},
                                        {"EPILOGUE_GELU", activation::gelu},
                                        {"EPILOGUE_GELU_BIAS", activation::gelu}});
  call.scales = !(given.take("aScalePointer") + given.take("bScalePointer")).empty();
  call.fast_accumulation = given.take("fastAccumulationFlag", "0") != "0";
  if (given.take("pointerMode").find("VECTOR") != npos) refuse("it has a scale for each row");
  for (const char* harmless : {"scaleType", "smCountTarget", "biasPointer", "biasDataType"})
    given.take(harmless);
  given.require_all_taken();
  const std::string workspace(between(signature, "workspace=", ' '));
  if (signature.find("beta=") == npos) refuse("its line is cut short");
  call.beta = signature.find("beta=0") == npos;
  if (!workspace.empty()) call.lt_workspace = number_of(workspace, 0, std::uint64_t{1} << 40U);
  return validated(call);
}

/// What the call depends on, without its addresses. It runs for each of millions of lines.
std::string signature_of(std::string_view trace) {
  std::string signature;
  for (const char* name : {"Adesc=[", "Bdesc=[", "Cdesc=[", "Ddesc=[", "computeDesc=["})
    signature.append(name).append(between(trace, name, ']').substr(0, 1000)).append("] ");
  for (std::size_t at = 0; (at = signature.find("=0X", at)) != npos; at += 3)
    signature.erase(at + 3, signature.find_first_of(" ]", at) - at - 3);
  // cuBLAS's own calls have a name with their types, such as cublasLtTSTMatmul.
  if (trace.substr(0, 7) == "Matmul]")
    signature.append("workspace=")
        .append(between(trace, "workSpaceSizeInBytes=", ' ').substr(0, 30));
  const std::string_view beta = between(trace, " beta=", ' ');
  return signature.append(beta.empty() ? " " : beta == "0" ? " beta=0" : " beta=?");
}

gemm_call from_tunable_op(const std::string& signature) {
  static const std::regex form(
      R"(Gemm(AndBias|StridedBatched)?TunableOp_(\S+)_[NT]{2} ([nt])([nt])_(\d+)_(\d+)_(\d+)(?:_B_(\d+))?(?:_ld_(\d+)_(\d+)_(\d+))?)");
  std::smatch part;
  const std::string operation = signature.substr(0, signature.find("TunableOp_"));
  if (operation == "ScaledGemm")
    refuse("it is a ScaledGemm, and tare replays scaled FP8 only from cuBLASLt's log");
  if (!among(operation, "Gemm GemmAndBias GemmStridedBatched"))
    refuse("it has the operation " + excerpt(operation));
  if (!std::regex_match(signature, part, form))
    refuse("its sizes aren't in the form tn_M_N_K_ld_A_B_C");
  const auto size = [&](std::size_t i) {
    return part[i].matched ? static_cast<int>(number_of(part[i], 1)) : 1;
  };
  gemm_call call({chosen<type>(part[2], "type",
                               {{"double", type::fp64},
                                {"float", type::fp32},
                                {"tf32", type::tf32},
                                {"Half", type::fp16},
                                {"BFloat16", type::bf16}}),
                  size(5), size(6), size(7), size(8), part[3] == "t", part[4] == "t"});
  std::size_t next = 9;
  for (matrix* each : {&call.a, &call.b, &call.c}) {
    if (part[next].matched) each->pitch = number_of(part[next++], 1);
    each->stride = each->pitch * each->columns;
  }
  call.bias = part[1] == "AndBias";
  if (call.bias) call.lt_workspace = 1U << 20U;  // as PyTorch gives it
  return validated(call);
}

/// Enough of a signature for its user to know the call.
std::string outline_of(const std::string& signature) {
  const std::string_view a = between(signature, "Adesc=[", ']');
  if (signature.rfind("Adesc", 0) != 0) return excerpt(signature, 200);
  return "A " + excerpt(a, 200) + ", B " + excerpt(between(signature, "Bdesc=[", ']'), 200);
}

}  // namespace

logged_call& call_log::entry_for(const std::string& signature,
                                 gemm_call (*parse)(const std::string&), std::size_t file,
                                 std::size_t number) {
  ++lines_;
  if (const auto known = places_.find(signature); known != places_.end())
    return calls_[known->second];

  logged_call made;
  try {
    made.call = parse(signature);
    made.name = "replay/" + replay_keys_of(*made.call);
  } catch (const std::invalid_argument& cause) {
    made.name =
        "replay/line:" + (file > 1 ? std::to_string(file) + '-' : "") + std::to_string(number);
    made.reason = cause.what() + (" (" + outline_of(signature) + ')');
  }
  const auto [named, is_new] = places_.emplace(made.name, calls_.size());
  const std::size_t place = named->second;
  if (is_new) calls_.push_back(made);
  // A call may have several signatures, which differ in settings that don't matter.
  if (calls_.size() > most_shapes || places_.size() > 4 * most_shapes)
    refuse("there are more than " + counted(most_shapes, "different call"));
  places_.emplace(signature, place);
  return calls_[place];
}

bool call_log::take(std::string_view line, std::size_t file, std::size_t number) {
  if (line.find("[cublasLt][") != npos) {
    // Threads may write into each other's lines.
    for (std::size_t at = line.find(trace_mark); at != npos;) {
      const std::size_t start = at + trace_mark.size();
      at = line.find(trace_mark, start);
      const std::string_view trace = line.substr(start, at - start);
      if (trace.substr(0, trace.find(']')).find("Matmul") != npos)
        ++entry_for(signature_of(trace), from_trace, file, number).count;
    }
    return true;
  }
  if (line.find("TunableOp_") == npos || line.front() == '#') return false;
  const fields cells = fields_of(line.substr(line.find_first_not_of(",;\t"), 1000));
  if (cells.size() < 2 || cells[0].find("TunableOp_") == npos || looks_numeric(cells[1]))
    return false;
  entry_for(cells[0] + ' ' + cells[1], from_tunable_op, file, number);
  return true;
}

}  // namespace suites
