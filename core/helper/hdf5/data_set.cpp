#include "core/helper/hdf5/data_set.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/helper/hdf5/file_driver.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kUnchunkedBlockValues = 1 << 18;

/// The narrowest of our types that holds every value of this one, and HDF5's name for it.
std::optional<std::pair<DType, hid_t>> voxelTypeOf(hid_t type) {
    const std::size_t size = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_FLOAT) {
        if (size > sizeof(double)) {
            return std::nullopt;
        }
        return size > sizeof(float) ? std::pair(DType::Float64, H5T_NATIVE_DOUBLE)
                                    : std::pair(DType::Float32, H5T_NATIVE_FLOAT);
    }
    const bool withSign = H5Tget_sign(type) == H5T_SGN_2;
    for (const auto& known :
         {std::pair(DType::UInt8, H5T_NATIVE_UINT8), std::pair(DType::Int8, H5T_NATIVE_INT8),
          std::pair(DType::UInt16, H5T_NATIVE_UINT16), std::pair(DType::Int16, H5T_NATIVE_INT16),
          std::pair(DType::UInt32, H5T_NATIVE_UINT32), std::pair(DType::Int32, H5T_NATIVE_INT32),
          std::pair(DType::UInt64, H5T_NATIVE_UINT64), std::pair(DType::Int64, H5T_NATIVE_INT64)}) {
        if (size <= byteSize(known.first) && withSign == isSigned(known.first)) {
            return known;
        }
    }
    return std::nullopt;
}

}  // namespace

Hdf5Extent numericShape(const Hdf5Object& object) {
    if (!object.isDataSet()) {
        return {};
    }
    const Hdf5Handle type(H5Dget_type(object.id()), object.file());
    if (const H5T_class_t kind = H5Tget_class(type.id());
        kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) {
        return {};
    }
    const Hdf5Handle space(H5Dget_space(object.id()), object.file());
    std::array<hsize_t, H5S_MAX_RANK> lengths{};
    const int rank =
        hdf5Checked(H5Sget_simple_extent_dims(space.id(), lengths.data(), nullptr), object.file());
    return {lengths.begin(), lengths.begin() + rank};
}

Hdf5DataSet::Hdf5DataSet(Hdf5Object object)
    : object_(std::move(object)), layout_{object_.files(), object_.path(), numericShape(object_)} {
    if (layout_.shape.size() < 2) {
        throw refusal("is not an image: that takes plain numbers in two or more dimensions");
    }
    if (std::ranges::min(layout_.shape) < 1) {
        throw refusal("is empty");
    }
    readType();
    readLayout();
}

FileError Hdf5DataSet::refusal(const std::string& cause) const {
    return cannotRead(object_.file(), quote(object_.name()) + " " + cause);
}

void Hdf5DataSet::readType() {
    const std::filesystem::path& file = object_.file();
    const Hdf5Handle stored(H5Dget_type(object_.id()), file);
    const bool named = H5Tget_class(stored.id()) == H5T_ENUM;
    const Hdf5Handle values(named ? H5Tget_super(stored.id()) : H5Tcopy(stored.id()), file);
    const std::optional<std::pair<DType, hid_t>> type = voxelTypeOf(values.id());
    if (!type) {
        throw refusal("has numbers of more than 64 bits; save it as float64 or float32");
    }
    requireSoundNumberType(values.id(), file);
    const bool boolean = named && type->first == DType::Int8 && H5Tget_nmembers(stored.id()) == 2 &&
                         H5Tget_member_index(stored.id(), "TRUE") >= 0;
    layout_.dtype = boolean ? DType::UInt8 : type->first;
    memoryType_ = std::make_unique<Hdf5Handle>(H5Tcopy(type->second), file);
    const bool big = H5Tget_order(values.id()) == H5T_ORDER_BE;
    layout_.byteOrder = big ? std::endian::big : std::endian::little;
    const Hdf5Handle plain(H5Tcopy(type->second), file);
    H5Tset_order(plain.id(), big ? H5T_ORDER_BE : H5T_ORDER_LE);
    plainValues_ = H5Tequal(plain.id(), values.id()) > 0;
}

void Hdf5DataSet::readLayout() {
    const std::filesystem::path& file = object_.file();
    const Hdf5Handle properties(H5Dget_create_plist(object_.id()), file);
    const H5D_layout_t layout = H5Pget_layout(properties.id());
    // HDF5 would open whatever files these name, and give zeros for those that are missing.
    if (layout == H5D_VIRTUAL || H5Pget_external_count(properties.id()) > 0) {
        throw refusal(
            "is a virtual data set or keeps its values in raw files; copy the values into an "
            "ordinary data set, with h5py for instance");
    }
    chunked_ = layout == H5D_CHUNKED;
    if (chunked_) {
        std::vector<hsize_t> chunk(layout_.shape.size());
        hdf5Checked(H5Pget_chunk(properties.id(), static_cast<int>(chunk.size()), chunk.data()), file);
        layout_.block.assign(chunk.begin(), chunk.end());
        readFilters(properties.id());
        return;
    }
    layout_.block = layout_.shape;
    std::int64_t room = kUnchunkedBlockValues;
    for (std::size_t i = layout_.block.size(); i-- > 0; room /= layout_.block[i]) {
        layout_.block[i] = std::min(layout_.block[i], room);
    }
    if (H5Dget_storage_size(object_.id()) == 0) {
        return;
    }
    const double bytes = std::accumulate(layout_.shape.begin(), layout_.shape.end(), 1.0, std::multiplies()) *
                         static_cast<double>(plainValues_ ? byteSize(layout_.dtype) : 1);
    const haddr_t offset = layout == H5D_CONTIGUOUS ? H5Dget_offset(object_.id()) : 0;
    if (static_cast<double>(offset) + bytes > static_cast<double>(fileSize(file))) {
        throw cannotRead(file, "the file is cut short");
    }
    if (plainValues_ && layout == H5D_CONTIGUOUS) {
        layout_.plainOffset = offset;
    }
}

void Hdf5DataSet::readFilters(hid_t properties) {
    unsigned options = 0;
    H5Pget_chunk_opts(properties, &options);
    layout_.hasPlainChunks = plainValues_ && (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) == 0;
    for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
        std::array<unsigned, 8> parameters{};
        std::size_t count = parameters.size();
        std::array<char, 64> name{};
        const int id = hdf5Checked(H5Pget_filter2(properties, i, nullptr, &count, parameters.data(),
                                                  name.size() - 1, name.data(), nullptr),
                                   object_.file());
        layout_.filters.push_back(
            {id,
             split(validUtf8(name.data()), ';').front(),
             {parameters.begin(), parameters.begin() + std::min(count, parameters.size())}});
    }
    layout_.hasPlainChunks = layout_.hasPlainChunks && std::ranges::all_of(layout_.filters, canUndo);
    // A filter that nobody knows is named before one that only HDF5 lacks.
    std::vector<Hdf5Filter> needed = layout_.hasPlainChunks ? std::vector<Hdf5Filter>() : layout_.filters;
    std::ranges::stable_sort(needed, {}, canUndo);
    for (const Hdf5Filter& filter : needed) {
        if (H5Zfilter_avail(filter.id) <= 0) {
            throw refusal("is compressed with HDF5 filter " + std::to_string(filter.id) +
                          (filter.name.empty() ? "" : ", " + quote(filter.name)) +
                          ", which Voxkiln cannot decode here; save it with gzip compression");
        }
    }
}

double Hdf5DataSet::writtenFraction(std::span<const std::int64_t> size) const {
    if (!chunked_) {
        return H5Dget_storage_size(object_.id()) > 0 ? 1 : 0;
    }
    const Hdf5Handle space(H5Dget_space(object_.id()), object_.file());
    hsize_t written = 0;
    hdf5Checked(H5Dget_num_chunks(object_.id(), space.id(), &written), object_.file());
    // If damage has cost a data set its filters, HDF5 reads chunks of any size into room for plain ones.
    const Hdf5Handle type(H5Dget_type(object_.id()), object_.file());
    const hsize_t plainBytes = std::accumulate(layout_.block.begin(), layout_.block.end(),
                                               hsize_t{H5Tget_size(type.id())}, std::multiplies());
    if (layout_.filters.empty() && H5Dget_storage_size(object_.id()) != written * plainBytes) {
        throw refusal("is damaged: its chunks do not have the size that it states");
    }
    double chunks = 1;
    for (std::size_t i = 0; i < layout_.shape.size(); ++i) {
        const std::int64_t count = (size[i] - 1) / std::max<std::int64_t>(layout_.block[i], 1) + 1;
        chunks *= static_cast<double>(count);
    }
    return static_cast<double>(written) / chunks;
}

Hdf5ChunkPlace Hdf5DataSet::locate(std::int64_t number) const {
    Hdf5Extent corner(layout_.shape.size());
    for (std::size_t i = corner.size(); i-- > 0;) {
        const std::int64_t count = divideRoundingUp(layout_.shape[i], layout_.block[i]);
        corner[i] = number % count * layout_.block[i];
        number /= count;
    }
    Hdf5ChunkPlace place;
    const std::vector<hsize_t> start(corner.begin(), corner.end());
    if (number > 0) {
        return place;
    }
    // The call fails alike for a chunk that is absent and for a damaged index. Reading tells them apart.
    if (hsize_t stored = 0;
        H5Dget_chunk_storage_size(object_.id(), start.data(), &stored) < 0 || stored == 0) {
        read(corner, Hdf5Extent(corner.size(), 1), place.fill);
        return place;
    }
    // H5Dget_chunk_info_by_coord would walk the whole index for each chunk.
    std::tie(place.offset, place.bytes) = placeOfRead([&](void* room) {
        hdf5Checked(H5Dread_chunk(object_.id(), H5P_DEFAULT, start.data(), &place.skipped, room),
                    object_.file());
    });
    if (place.bytes == 0) {
        throw refusal("has a damaged chunk, which is nowhere in the file");
    }
    return place;
}

void Hdf5DataSet::read(const Hdf5Extent& first, const Hdf5Extent& size, std::span<std::byte> out) const {
    const std::vector<hsize_t> start(first.begin(), first.end());
    const std::vector<hsize_t> whole(size.begin(), size.end());
    const std::vector<hsize_t> corner(size.size(), 0);
    std::vector<hsize_t> count(size.size());
    for (std::size_t i = 0; i < count.size(); ++i) {
        count[i] = std::min<hsize_t>(whole[i], layout_.shape[i] - start[i]);
    }
    const std::filesystem::path& file = object_.file();
    const Hdf5Handle from(H5Dget_space(object_.id()), file);
    const Hdf5Handle to(H5Screate_simple(static_cast<int>(whole.size()), whole.data(), nullptr), file);
    hdf5Checked(H5Sselect_hyperslab(from.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr),
                file);
    hdf5Checked(H5Sselect_hyperslab(to.id(), H5S_SELECT_SET, corner.data(), nullptr, count.data(), nullptr),
                file);
    hdf5Checked(H5Dread(object_.id(), memoryType_->id(), to.id(), from.id(), H5P_DEFAULT, out.data()), file);
}

}  // namespace voxkiln
