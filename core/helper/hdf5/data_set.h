#pragma once

#include <span>

#include "core/formats/hdf5/description.h"
#include "core/helper/hdf5/object.h"

namespace voxkiln {

/// The size of a data set of numbers. Empty for any other object.
Hdf5Extent numericShape(const Hdf5Object& object);

class Hdf5DataSet {
public:
    /// Throws FileError for a type, filter or layout that we cannot read.
    explicit Hdf5DataSet(Hdf5Object object);

    const Hdf5Object& object() const { return object_; }
    const Hdf5Layout& layout() const { return layout_; }
    const Hdf5Extent& shape() const { return layout_.shape; }
    bool isChunked() const { return chunked_; }
    /// The chunks that were written, over those that `size` takes. The others hold the data set's fill value.
    double writtenFraction(std::span<const std::int64_t> size) const;

    /// Of the chunk with this number in C order. Beyond the last, none was written.
    Hdf5ChunkPlace locate(std::int64_t number) const;
    /// The values from `first` on, in the host's byte order, padded at the edge.
    void read(const Hdf5Extent& first, const Hdf5Extent& size, std::span<std::byte> out) const;

private:
    void readType();
    void readLayout();
    void readFilters(hid_t properties);
    FileError refusal(const std::string& cause) const;

    Hdf5Object object_;
    Hdf5Layout layout_;
    std::unique_ptr<Hdf5Handle> memoryType_;
    bool plainValues_ = false;  ///< stored as the layout's type, but for the byte order
    bool chunked_ = false;
};

}  // namespace voxkiln
