#pragma once

#include <bit>
#include <span>

#include "core/io/hdf5/filters.h"
#include "core/io/hdf5/object.h"
#include "core/volume/dtype.h"

namespace voxkiln {

/// One number for each dimension of a data set, slowest first.
using Hdf5Extent = std::vector<std::int64_t>;

/// The size of a data set of numbers. Empty for any other object.
Hdf5Extent numericShape(const Hdf5Object& object);

/// The values of a data set. Many threads may read at once.
class Hdf5DataSet {
public:
    /// Throws FileError for a type, filter or layout that we cannot read.
    explicit Hdf5DataSet(Hdf5Object object);

    const Hdf5Object& object() const { return object_; }
    const Hdf5Extent& shape() const { return shape_; }
    DType dtype() const { return dtype_; }
    std::endian byteOrder() const { return byteOrder_; }
    /// The size that is best read at once: a chunk, if it has chunks.
    const Hdf5Extent& block() const { return block_; }
    bool isChunked() const { return chunked_; }
    /// Where the values start in the file, if they lie there plain and in one piece.
    std::optional<std::uint64_t> plainOffset() const { return plainOffset_; }
    /// The chunks that were written, over those that `size` takes. The others hold the data set's fill value.
    double writtenFraction(std::span<const std::int64_t> size) const;

    /// Block number `index` of a grid of blocks of `size`, in the host's byte order, padded at the edge.
    std::vector<std::byte> readBlock(const Hdf5Extent& index, const Hdf5Extent& size) const;

private:
    void readType();
    void readLayout();
    void readFilters(hid_t properties);
    /// Nothing for a chunk that was never written.
    std::optional<std::vector<std::byte>> readChunk(const std::vector<hsize_t>& start,
                                                    std::size_t bytes) const;
    std::vector<std::byte> readThroughLibrary(const std::vector<hsize_t>& start, const Hdf5Extent& size,
                                              std::size_t bytes) const;
    FileError refusal(const std::string& cause) const;

    Hdf5Object object_;
    std::uint64_t fileBytes_;
    Hdf5Extent shape_;
    Hdf5Extent block_;
    DType dtype_ = DType::UInt8;
    std::unique_ptr<Hdf5Handle> memoryType_;
    std::endian byteOrder_ = std::endian::native;
    bool plainValues_ = false;  ///< stored as `dtype_`, but for the byte order
    bool chunked_ = false;
    bool decodedByUs_ = false;
    std::vector<Hdf5Filter> filters_;
    std::optional<std::uint64_t> plainOffset_;
};

}  // namespace voxkiln
