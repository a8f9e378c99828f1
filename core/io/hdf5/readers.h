#pragma once

#include "core/io/file_source.h"
#include "core/io/hdf5/object.h"

namespace voxkiln {

/// `inner` is the path of a data set, or of a group whose images are the series. `axes` may name the data
/// set's dimensions; if it is given and does not fit them, the result is null.
std::unique_ptr<FileSource> openPlainHdf5(const Hdf5Object& root, const std::string& inner, int series,
                                          const std::string& axes);

bool hasImarisLayout(const Hdf5Object& root);
std::unique_ptr<FileSource> openImaris(const Hdf5Object& root, int series);

}  // namespace voxkiln
