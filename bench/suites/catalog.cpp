// Which rows there are. The list never depends on the card, so that any two results line up: a row
// that a card can't run, or hold, is skipped with the reason.

#include <algorithm>
#include <initializer_list>
#include <ostream>
#include <unordered_set>

#include "rows.hpp"

namespace suites {
namespace {

using rows = std::vector<row>;
using sides = std::vector<std::int64_t>;
using tare::cufft::kind;
using tare::cufft::placement;
using tare::cufft::precision;

constexpr std::array all_types{type::fp64, type::fp32, type::tf32,
                               type::fp16, type::bf16, type::fp8};
constexpr std::array all_precisions{precision::fp32, precision::fp64, precision::fp16};

/// In the transpositions of `gemm`, or in all. FP8 has only TN.
std::vector<gemm_case> layouts_of(const gemm_case& gemm, bool every_layout) {
  std::vector<gemm_case> all;
  for (int layout = 0; layout < 4; ++layout) {
    const gemm_case each{gemm.type,  gemm.m,      gemm.n,         gemm.k,
                         gemm.batch, layout >= 2, layout % 2 == 1};
    const bool own = each.transpose_a == gemm.transpose_a && each.transpose_b == gemm.transpose_b;
    if (gemm.type == type::fp8 ? layout == 2 : every_layout || own) all.push_back(each);
  }
  return all;
}

void add_gemm(rows& to, const gemm_case& gemm, bool every_layout = false) {
  for (const gemm_case& each : layouts_of(gemm, every_layout))
    to.push_back(gemm_row("gemm/" + keys_of(each), gemm_call(each)));
}

void add_gemms(rows& to, bool full) {
  for (const type t : all_types) {
    // Most cards are so slow in FP64 that one call of the largest size would take seconds.
    const int largest = (t == type::fp64 ? 4096 : 8192) * (full ? 2 : 1);
    for (int n = full ? 32 : 256; n <= largest; n *= 2) {
      add_gemm(to, {t, n, n, n}, full || n == 4096);
      if (full && n < largest) add_gemm(to, {t, n / 2 * 3, n / 2 * 3, n / 2 * 3});
    }
    add_gemm(to, {t, 4096, 16, 4096}, full);
    add_gemm(to, {t, 8192, 128, 8192}, full);
    add_gemm(to, {t, 8192, 8192, 128}, full);
    add_gemm(to, {t, 256, 256, 32768}, full);
    add_gemm(to, {t, 64, 64, 64, 4096}, full);
    add_gemm(to, {t, 512, 512, 512, 64}, full);
    if (!full) continue;
    for (int n = 16; n <= 2048; n *= 2) add_gemm(to, {t, 8192, n, 8192});
    for (int n = 16; n <= 2048; n *= 2) add_gemm(to, {t, n, n, n, (1 << 24) / n / n});
    for (const int odd : {1000, 1023, 4095, 4097}) {
      if (t != type::fp8) add_gemm(to, {t, odd, odd, odd});
    }
  }
}

void add_vector_routines(rows& to, bool full) {
  using list = std::vector<int>;
  for (const type t : {type::fp32, type::fp64}) {
    for (const int n : full ? list{256, 512, 1024, 2048, 4096, 8192, 16384} : list{1024, 8192}) {
      to.push_back(gemv_row(t, false, n, n));
      to.push_back(gemv_row(t, true, n, n));
    }
    for (const int n : full ? list{256, 512, 1024, 2048, 4096, 8192, 16384} : list{512, 8192}) {
      to.push_back(syr_row(t, n));
    }
    for (const int log : full ? list{10, 12, 14, 16, 18, 20, 22, 25, 28} : list{12, 20, 25}) {
      to.push_back(axpy_row(t, 1 << log));
      to.push_back(dot_row(t, 1 << log));
    }
  }
}

/// Half precision has only powers of two.
void add_fft(rows& to, const fft_case& fft) {
  if (fft.precision != precision::fp16 || size_class(fft.sizes) == "pow2")
    to.push_back(fft_row(fft));
}

void add_every_kind(rows& to, const sides& sizes, precision p, std::int64_t batch, bool in_place) {
  for (const kind k : {kind::c2c, kind::r2c, kind::c2r}) {
    add_fft(to, {sizes, k, p, placement::out_of_place, batch});
    if (in_place) add_fft(to, {sizes, k, p, placement::in_place, batch});
  }
}

/// About the same points in every row, and enough that the launch doesn't count.
std::int64_t batch_for(const sides& sizes) {
  return std::max<std::int64_t>(1, (1 << 24) / static_cast<std::int64_t>(fft_case{sizes}.points()));
}

void add_ffts(rows& to, bool full) {
  std::vector<sides> sizes{{64},         {256},        {4096},          {65536},        {1 << 20},
                           {120},        {1000},       {44100},         {127},          {1021},
                           {65537},      {512, 512},   {2048, 2048},    {1080, 1920},   {509, 509},
                           {64, 64, 64}, {61, 61, 61}, {120, 120, 120}, {256, 256, 256}};
  if (full) {
    for (std::int64_t n = 16; n <= 1 << 26; n *= 2) sizes.push_back({n});
    for (const int n : {360, 2187, 5040, 16807, 1000000, 17, 251, 4093, 16381, 1000003}) {
      sizes.push_back({n});
    }
    for (const int n : {32, 64, 128, 256, 1024, 4096, 8192, 100, 1000, 127, 2039})
      sizes.push_back({n, n});
    for (const int n : {16, 32, 128, 512, 100, 240, 127, 251}) sizes.push_back({n, n, n});
  }
  for (const precision p : all_precisions) {
    for (const sides& size : sizes) {
      if (full || size == sides{4096} || size == sides{512, 512} || size == sides{64, 64, 64}) {
        add_every_kind(to, size, p, batch_for(size), true);
      } else if (p == precision::fp32 && (size == sides{1000} || size == sides{1021})) {
        add_every_kind(to, size, p, batch_for(size), false);
      } else {
        add_fft(to, {size, kind::c2c, p, placement::out_of_place, batch_for(size)});
      }
    }
  }
  for (const sides& size : {sides{4096}, sides{512, 512}, sides{64, 64, 64}}) {
    to.push_back(fft_row({size}));
    to.push_back(fft_phases_row(size, 1));
  }
  to.push_back(fft_phases_row({4096}, 1024));
  to.push_back(convolution_row(64));
  to.push_back(convolution_row(120));
}

void add_ceilings(rows& to, bool full) {
  constexpr std::uint64_t gibibyte = 1U << 30U;
  const auto add_curve = [&](route way, bool pinned) {
    for (std::uint64_t bytes = 4096; bytes <= gibibyte / (full ? 1 : 4); bytes *= full ? 2 : 16) {
      to.push_back(transfer_row(way, pinned, bytes));
    }
  };
  for (const bool pinned : {true, false}) {
    add_curve(route::h2d, pinned);
    add_curve(route::d2h, pinned);
  }
  add_curve(route::d2d, false);
  to.push_back(transfer_row(route::d2d, false, gibibyte));
  for (const bool graph : {false, true}) {
    for (const int kernels : {1, 10, 100, 1000}) to.push_back(launch_row(graph, kernels));
  }
}

void add_call(rows& to, const request& asked, const std::string& name, const gemm_call& call,
              std::uint64_t calls = 0) {
  to.push_back(gemm_row(name, call, calls));
  if (asked.tune) to.push_back(gemm_tuning_row(name, call));
}

void add_products(rows& to, const request& asked, bool linear, const shape& given) {
  const auto size = [&](std::size_t i) { return static_cast<int>(given.sizes[i]); };
  const bool every_layout = asked.full || !asked.layouts.empty() || given.keys.count("op") > 0;
  for (const type t : all_types) {
    gemm_case gemm{t, size(0), size(1), size(2), static_cast<int>(given.batch), linear};
    // Row-major x W' is column-major W' x, with the tokens along n.
    if (linear) std::swap(gemm.m, gemm.n);
    for (const gemm_case& each : layouts_of(gemm, every_layout))
      add_call(to, asked, linear ? "linear/" + linear_keys_of(each) : "gemm/" + keys_of(each),
               gemm_call(each));
  }
}

void add_transforms(rows& to, const request& asked, const shape& given) {
  for (const precision p : all_precisions) {
    add_every_kind(to, given.sizes, p, given.batch, asked.full || given.keys.count("place") > 0);
    if (!asked.tune || p == precision::fp16 || size_class(given.sizes) == "pow2") continue;
    for (const kind k : {kind::c2c, kind::r2c})
      to.push_back(fft_padding_row({given.sizes, k, p, placement::out_of_place, given.batch}));
  }
}

void add_lengths(rows& to, const request& asked) {
  for (const precision p : all_precisions) {
    if (asked.types.empty() && p != precision::fp32) continue;
    for (const std::int64_t n : asked.fft_lengths) {
      if (p != precision::fp16 || size_class({n}) == "pow2")
        to.push_back(fft_length_row({{n}, kind::c2c, p, placement::out_of_place, batch_for({n})}));
    }
  }
}

/// Whether the row has one of the `values` for `key`, or has no such key.
bool is_among(const row& each, const std::string& key, const fields& values) {
  const std::size_t at = each.name.find(key);
  if (values.empty() || at == npos) return true;
  const std::size_t start = at + key.size();
  const std::string value = each.name.substr(start, each.name.find('/', start) - start);
  return std::count(values.begin(), values.end(), value) > 0;
}

bool is_chosen(const row& each, const request& asked) {
  return is_among(each, "/type:", asked.types) && is_among(each, "/op:", asked.layouts);
}

/// False if nothing is left of the shape, by its own keys or by the flags.
bool add_shape(rows& to, const request& asked, family of, const shape& given) {
  rows all;
  of == family::fft ? add_transforms(all, asked, given)
                    : add_products(all, asked, of == family::linear, given);
  const std::size_t before = to.size();
  for (row& each : all) {
    const auto fits = [&](auto& key) {
      return is_among(each, '/' + key.first + ':', {key.second});
    };
    if (!is_chosen(each, asked) || !std::all_of(given.keys.begin(), given.keys.end(), fits))
      continue;
    each.label = given.name;
    to.push_back(std::move(each));
  }
  return to.size() > before;
}

void add_shapes(rows& to, const request& asked, std::ostream& notes) {
  std::size_t lost = 0;
  std::string first;
  for (const auto& [of, shapes] : asked.shapes) {
    for (const shape& given : shapes) {
      if (add_shape(to, asked, of, given) || ++lost > 1) continue;
      first = size_text(given.sizes);
      for (const auto& [key, value] : given.keys) first += ' ' + value;
    }
  }
  if (lost > 0)
    notes << "No row is left of " << counted(lost, "shape") << ", such as " << first
          << ". --types and --layouts choose among a file's own, and don't convert them.\n";
}

std::string left_out(const request& asked) {
  const auto has = [](const fields& all, const char* value) {
    return std::count(all.begin(), all.end(), value) > 0;
  };
  bool lacks_layout =
      has(asked.types, "fp8") && !asked.layouts.empty() && !has(asked.layouts, "tn");
  fields fft_types = asked.fft_lengths.empty() ? fields{} : asked.types;
  if (asked.shapes.count(family::fft) > 0) fft_types = asked.types;
  for (const auto& [of, shapes] : asked.shapes) {
    for (const shape& given : shapes) {
      const auto own = given.keys.find("type");
      if (own == given.keys.end()) continue;
      const auto op = given.keys.find("op");
      if (of == family::fft) fft_types.push_back(own->second);
      lacks_layout |= own->second == "fp8" && op != given.keys.end() && op->second != "tn";
    }
  }
  std::string text = lacks_layout ? "FP8 has only the layout tn.\n" : "";
  if (!std::all_of(fft_types.begin(), fft_types.end(),
                   [](auto& each) { return among(each, "fp32 fp64"); }))
    text += "FFTs have only the types fp32 and fp64, and fp16 for powers of two.\n";
  const auto unchosen = std::count_if(asked.log.calls().begin(), asked.log.calls().end(),
                                      [&](const logged_call& each) {
                                        return !is_chosen({each.name, {}}, asked);
                                      });
  if (unchosen > 0)
    text += "--types and --layouts leave out " + counted(unchosen, "row") +
            " of the program's. They choose calls, and don't convert them.\n";
  return text;
}

}  // namespace

std::vector<row> rows_for(const request& asked, std::ostream& notes) {
  notes << left_out(asked);
  rows all;
  add_shapes(all, asked, notes);
  for (const logged_call& each : asked.log.calls()) {
    if (each.call) add_call(all, asked, each.name, *each.call, each.count);
    if (!each.call) all.push_back(unreplayed_row(each));
  }
  add_lengths(all, asked);
  if (!asked.has_own_work()) {
    for (const auto add : {add_ceilings, add_gemms, add_vector_routines, add_ffts})
      add(all, asked.full);
  }
  std::unordered_set<std::string> names;
  const auto is_unwanted = [&](const row& each) {
    return !is_chosen(each, asked) || !names.insert(each.name).second;
  };
  all.erase(std::remove_if(all.begin(), all.end(), is_unwanted), all.end());
  if (all.empty()) refuse("No row has those types and layouts.");
  return all;
}

}  // namespace suites
