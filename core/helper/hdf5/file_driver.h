#pragma once

#include <hdf5.h>

#include <cstdint>
#include <functional>
#include <utility>

// HDF5 reads files through us, which is how we learn where a chunk lies. It also takes no locks then.

namespace voxkiln {

hid_t hdf5FileDriver();
/// `read` has HDF5 read something straight into the room that it is given. Nothing is read; the result is the
/// offset and the size in the file, or zeros.
std::pair<std::uint64_t, std::uint64_t> placeOfRead(const std::function<void(void* room)>& read);

}  // namespace voxkiln
