#pragma once

#include "core/formats/hdf5/description.h"
#include "core/helper/hdf5/object.h"

namespace voxkiln {

/// `inner` is the path of a data set, or of a group whose images are the series. `axes` may name the data
/// set's dimensions; if it is given and does not fit them, the result is nothing.
std::optional<Hdf5Stack> describePlainHdf5(const Hdf5Object& root, const std::string& inner, int series,
                                           const std::string& axes);

bool hasImarisLayout(const Hdf5Object& root);
Hdf5Stack describeImaris(const Hdf5Object& root, int series);
/// Throws FileError unless the frame is whole and of this type.
Hdf5Layout describeImarisFrame(const Hdf5Object& root, const ImarisLevel& level, Frame frame, DType dtype);

}  // namespace voxkiln
