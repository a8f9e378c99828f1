#pragma once

#include <string>
#include <vector>

#include "core/io/hdf5/object.h"

namespace voxkiln {

/// The `count` texts of variable length in an attribute of `object`. They lie in the file's global heap,
/// which we read ourselves: HDF5 1.10 checks nothing there, and damage makes it crash or hang. Throws
/// FileError.
std::vector<std::string> readHeapTexts(const Hdf5Object& object, hid_t attribute, std::size_t count);

}  // namespace voxkiln
