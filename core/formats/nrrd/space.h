#pragma once

#include <string>
#include <vector>

#include "core/formats/array/array_place.h"
#include "core/formats/array/array_source.h"
#include "core/formats/array/text_header.h"

// The fields of an NRRD header that describe its axes. ITK drops their units, and mirrors some spaces
// wrongly.

namespace voxkiln {

/// The position of the axis that ITK turns into components, or the count of axes if there is none.
std::size_t nrrdComponentAxis(const TextHeader& text);
/// A field with one word for each axis, cut down to ITK's axes.
std::vector<std::string> nrrdPerAxis(const TextHeader& text, const std::string& key,
                                     const ArrayHeader& header);
/// Which component of the space an axis mostly runs along. The units belong to the components.
std::size_t mainComponent(const std::vector<double>& vector);
/// `letters` names the axes, fastest first. Also sets the time in `contents`.
ArrayPlace nrrdPlace(const TextHeader& text, const ArrayHeader& header, const std::string& letters,
                     FileContents& contents);

}  // namespace voxkiln
