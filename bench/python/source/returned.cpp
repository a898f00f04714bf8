// What the bodies of a comparison return.

#include <cuda_bf16.h>

#include "job.hpp"

namespace binding {

using tare::detail::elements;
using tare::detail::encoding_of;
using tare::detail::returned_array;

void returned::keep() {
  const nb::gil_scoped_acquire gil;
  const nb::object spoil =
      nb::module_::import_("tare._layout").attr("spoiler")(value_.is_valid() ? value_ : nb::none());
  release();
  spoil();
  TARE_CHECK(cudaDeviceSynchronize());
  is_wanted_ = true;
}

void returned::offer(nb::object value) {
  if (std::exchange(is_wanted_, false)) value_ = std::move(value);
}

/// A float may have come from any type, so it is held as the least precise.
elements returned::number_in(nb::handle value) {
  std::int64_t& room = numbers_.emplace_back();
  if (nb::isinstance<nb::int_>(value))
    return {nb::try_cast(value, room) ? &room : nullptr, 1, encoding_of<std::int64_t>()};
  room = static_cast<__nv_bfloat16_raw>(__nv_bfloat16(nb::cast<double>(value))).x;
  return {&room, 1, encoding_of<__nv_bfloat16>()};
}

std::vector<returned_array> returned::take() {
  const nb::gil_scoped_acquire gil;
  std::vector<returned_array> all;
  if (!value_.is_valid()) return all;
  for (const nb::handle leaf : nb::module_::import_("tare._layout").attr("leaves")(value_)) {
    const auto [path, value] = nb::cast<std::pair<std::string, nb::object>>(leaf);
    returned_array made{{}, path + ' ', "the returned value" + (path.empty() ? "" : ' ' + path)};
    if (nb::isinstance<nb::int_>(value) || nb::isinstance<nb::float_>(value)) {
      made.data = number_in(value);
    } else if (array given; nb::try_cast(value, given, false) && encoding_for(given.dtype())) {
      made.data = {given.data(), given.size(), *encoding_for(given.dtype())};
      for (std::size_t i = 0; i < given.ndim(); ++i)
        made.kind += std::to_string(given.shape(i)) + ' ';
      arrays_.push_back(std::move(given));
    }
    const tare::detail::encoding& type = made.data.type;
    for (const std::uint64_t each :
         {type.bytes, type.bias, type.parts, std::uint64_t{type.is_signed}})
      made.kind += ':' + std::to_string(each);
    if (made.data.data != nullptr && made.data.count > 0) all.push_back(std::move(made));
  }
  return all;
}

void returned::release() noexcept {
  const nb::gil_scoped_acquire gil;
  is_wanted_ = false;
  value_.reset();
  arrays_.clear();
  numbers_.clear();
}

}  // namespace binding
