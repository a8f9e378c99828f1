#pragma once

#include "core/formats/acquisition/taken_planes.h"
#include "core/formats/czi/file.h"
#include "core/formats/czi/metadata.h"

namespace voxkiln {

/// Sub-blocks of one pixel type and resolution that make a stack.
struct CziSeries {
    std::string name;
    std::vector<CziBlock> blocks;
};

/// Sorts the directory into series, leaving out the pyramids.
std::vector<CziSeries> findCziSeries(const std::vector<CziBlock>& blocks, const CziMetadata& metadata);

/// One plane of one sub-block, and its place in the stack.
struct CziTile {
    std::int64_t plane = 0;  ///< of the stack, counted in TCZ order
    std::int32_t block = 0;
    std::int32_t planeInBlock = 0;
};

/// How a series' sub-blocks fill its stack.
struct CziLayout {
    Shape shape;                         ///< with one channel for each of the file's, whatever its samples
    std::vector<std::int64_t> channels;  ///< the file's numbers for them
    std::vector<CziTile> tiles;          ///< by plane, and within a plane from the bottom up
    std::vector<Box3> places;            ///< for each block; one plane thick
    bool mosaic = false;
    std::optional<TakenPlanes> taken;  ///< always set
};

/// Throws FileError if a plane or a tile is missing, other than by the plan or the end of the acquisition.
CziLayout layOutCzi(const std::vector<CziBlock>& blocks, const std::filesystem::path& file);

}  // namespace voxkiln
