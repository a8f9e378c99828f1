#pragma once

#include <tuple>

#include "core/volume/volume.h"

// A VolumeInfo in types that pybind11 turns into plain Python values, for pickle.

namespace voxkiln::python {

using Five = std::array<std::int64_t, 5>;
using PickledRange = std::optional<std::array<std::int64_t, 2>>;
using PickledMap = decltype(Placement::rows);
using Known = std::optional<double>;
/// The content, and then the optics.
using PickledChannel =
    std::tuple<std::string, std::string, Known, Known, Known, Known, Known, std::optional<int>>;
using PickledPart = std::tuple<std::vector<Recorded::Bound>, PickledRange, PickledRange>;

using PickledInfo =
    std::tuple<Five, std::string, Spacing, PickledMap, std::vector<PickledChannel>, std::vector<std::string>,
               std::vector<std::optional<Colour>>, std::optional<std::pair<PickledMap, std::string>>, bool,
               std::tuple<Known, std::vector<double>, double>, std::vector<PickledPart>>;

PickledInfo pickle(const VolumeInfo& info);
VolumeInfo unpickle(const PickledInfo& pickled);

}  // namespace voxkiln::python
