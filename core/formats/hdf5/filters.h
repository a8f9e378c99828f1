#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace voxkiln {

/// One step of the pipeline through which HDF5 passed each chunk.
struct Hdf5Filter {
    int id = 0;
    std::string name;
    std::vector<unsigned> parameters;
};

/// Whether undoFilters knows this one.
bool canUndo(const Hdf5Filter& filter);

/// Decodes a stored chunk to at most `size` bytes. Bit n of `skipped` says that filter n was not applied.
std::vector<std::byte> undoFilters(const std::vector<Hdf5Filter>& filters, unsigned skipped,
                                   std::vector<std::byte> chunk, std::size_t size,
                                   const std::filesystem::path& file);

}  // namespace voxkiln
