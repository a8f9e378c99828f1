// For a format whose reader needs no class of its own.
#pragma once

#include <functional>

#include "core/formats/chunks.h"
#include "core/formats/file_source.h"

namespace voxkiln {

struct VoxelReader {
    /// As Source::readFrame.
    std::function<void(Frame frame, const Box3& box, int level, std::span<std::byte> out)> read;
    /// The companions that a box depends on. If unset, all.
    std::function<std::vector<std::filesystem::path>(Frame frame, const Box3& box)> filesOf;

    /// For a stack of pictures or small stacks of one shape, with the channels of a pixel together. `decode`
    /// is as for a ChunkedArray in the order TCZYX.
    static VoxelReader ofPictures(const std::filesystem::path& file, const FileContents& contents,
                                  const Shape& picture, ChunkCache::Decode decode);
};

std::unique_ptr<FileSource> openWithReader(const std::filesystem::path& path, int series,
                                           FileContents contents, VoxelReader reader);

}  // namespace voxkiln
