#include "shapes.hpp"

#include <algorithm>
#include <stdexcept>

#include "cells.hpp"

namespace suites {

shape shape_of(family of, fields sizes, std::optional<std::string> batch, const notifier& note) {
  if (!batch && of != family::fft && sizes.size() == 4) {
    batch = sizes.back();
    sizes.pop_back();
  } else if (!batch && of == family::fft && !sizes.empty()) {
    const std::size_t colon = sizes.back().find(':');
    if (colon != npos) {
      const fields rest = split(sizes.back().substr(colon + 1), "");
      batch = rest.empty() ? "" : rest.front();
      sizes.back().erase(colon);
    }
  }
  shape read;
  for (const std::string& field : sizes) read.sizes.push_back(size_of(of, field, note));
  if (batch) read.batch = size_of(of, *batch, note);

  const std::string found = "it has " + counted(sizes.size(), "size") + ", where ";
  if (of == family::gemm) {
    if (sizes.size() == 1) read.sizes.resize(3, std::int64_t{read.sizes.front()});
    if (read.sizes.size() != 3) refuse(found + "a GEMM takes n, or m, n, k and perhaps a batch");
  } else if (of == family::linear) {
    if (sizes.size() != 3) refuse(found + "a linear layer takes tokens, out and in");
  } else {
    if (sizes.empty() || sizes.size() > 3) refuse(found + "an FFT takes 1 to 3");
    read.sizes.erase(std::remove(read.sizes.begin(), read.sizes.end(), 1), read.sizes.end());
    if (read.sizes.empty()) refuse("an FFT needs a side of 2 or more");
  }
  std::int64_t room = most_elements / read.batch;
  for (const std::int64_t size : read.sizes) room /= size;
  if (room == 0) refuse("the product of the sizes overflows the limit of 2^56");
  return read;
}

std::vector<shape> shapes_of_flag(family of, const std::string& value,
                                  const std::string& source) try {
  const std::string text = plain_text(value);
  if (text.find('\n') != npos) refuse("shapes go between commas, on one line");
  const notifier typed = [](auto&&...) {};  // no spreadsheet rounded these
  const fields items = split(without_comment({}, text), ",");
  if (of == family::linear && text.find_first_of("xX") == npos)
    return {shape_of(of, items, {}, typed)};
  if (items.empty()) refuse("there is no shape");
  std::vector<shape> shapes;
  for (const std::string& item : items) {
    if (item.empty() || item.back() == 'x' || item.back() == 'X') refuse("a size is missing");
    shapes.push_back(shape_of(of, split(item, "xX"), {}, typed));
  }
  return shapes;
} catch (const std::invalid_argument& cause) {
  refuse(source + ": " + cause.what() + ".");
}

}  // namespace suites
