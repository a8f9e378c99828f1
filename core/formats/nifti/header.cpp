#include "core/formats/nifti/header.h"

#include <nifti2.h>

#include <cmath>
#include <cstring>

#include "core/formats/array/inflate.h"
#include "core/store/bytes.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMostNiftiExtensionBytes = 16 << 20;

void readNiftiStart(const fs::path& path, bool isCompressed, std::span<std::byte> out) {
    if (isCompressed) {
        InflatingReader(path, 0).read(out);
    } else {
        RandomAccessFile(path, RandomAccessFile::Mode::Read).read(0, out);
    }
}

/// The two versions have the same fields, in other widths and places.
template <class Stored>
NiftiHeader readNiftiAs(const fs::path& path, bool isCompressed, std::endian order) {
    Stored stored{};
    readNiftiStart(path, isCompressed, std::as_writable_bytes(std::span(&stored, 1)));
    const auto native = [order]<class Number>(Number number) {
        return decodeNumber<Number>(std::as_bytes(std::span(&number, 1)), order);
    };
    const bool isNifti =
        stored.magic[0] == 'n' && (stored.magic[1] == '+' || stored.magic[1] == 'i') && stored.magic[3] == 0;
    NiftiHeader header{.array = {.byteOrder = order}, .isAlone = !isNifti || stored.magic[1] == 'i'};
    const auto axes = native(stored.dim[0]);
    const auto offset = static_cast<double>(native(stored.vox_offset));
    if (axes < 1 || axes > 7 || !(offset < 0x1p40)) {
        throw cannotRead(path, "its header is damaged");
    }
    // Four bytes after the header say whether extensions follow.
    constexpr std::uint64_t kFirstExtension = sizeof(Stored) + 4;
    header.dataOffset =
        static_cast<std::uint64_t>(std::max<double>(offset, header.isAlone ? 0 : kFirstExtension));
    if (!header.isAlone && header.dataOffset > kFirstExtension &&
        header.dataOffset <= kMostNiftiExtensionBytes) {
        header.extensions.resize(header.dataOffset);
        readNiftiStart(path, isCompressed, std::as_writable_bytes(std::span(header.extensions)));
        header.extensions.erase(0, kFirstExtension);
    }
    std::vector<std::int64_t>& sizes = header.array.sizes;
    for (int axis = 1; axis <= axes; ++axis) {
        sizes.push_back(native(stored.dim[axis]));
    }
    while (sizes.size() > 1 && sizes.back() == 1) {
        sizes.pop_back();
    }
    const auto* type = std::ranges::find(kNiftiTypes, native(stored.datatype), &NiftiType::code);
    if (type == kNiftiTypes.end()) {
        throw cannotRead(path, "Voxkiln lacks its voxel type; save it with 8, 16 or 32 bits");
    }
    header.array.dtype = type->dtype;
    header.array.components = type->code == DT_RGB24 ? 3 : type->code == DT_RGBA32 ? 4 : 1;
    const double slope = native(stored.scl_slope);
    const double intercept = std::isfinite(native(stored.scl_inter)) ? native(stored.scl_inter) : 0;
    if (std::isfinite(slope) && slope != 0 && (slope != 1 || intercept != 0)) {
        if (type->dtype == DType::Complex64) {
            throw cannotRead(path, "its complex voxels have a slope or intercept; save it without");
        }
        header.scaling = {type->dtype, slope, intercept};
    }

    nifti_1_header& geometry = header.geometry;
    const auto real = [&](auto number) { return static_cast<float>(native(number)); };
    geometry.dim[0] = static_cast<std::int16_t>(axes);
    for (int index = 0; index < 8; ++index) {
        geometry.pixdim[index] = real(stored.pixdim[index]);
    }
    if (!isNifti) {
        geometry.xyzt_units = NIFTI_UNITS_MM | NIFTI_UNITS_MSEC;
        return header;
    }
    geometry.xyzt_units = static_cast<char>(native(stored.xyzt_units));
    geometry.toffset = real(stored.toffset);
    geometry.qform_code = static_cast<std::int16_t>(native(stored.qform_code));
    geometry.sform_code = static_cast<std::int16_t>(native(stored.sform_code));
    geometry.quatern_b = real(stored.quatern_b);
    geometry.quatern_c = real(stored.quatern_c);
    geometry.quatern_d = real(stored.quatern_d);
    geometry.qoffset_x = real(stored.qoffset_x);
    geometry.qoffset_y = real(stored.qoffset_y);
    geometry.qoffset_z = real(stored.qoffset_z);
    for (int index = 0; index < 4; ++index) {
        geometry.srow_x[index] = real(stored.srow_x[index]);
        geometry.srow_y[index] = real(stored.srow_y[index]);
        geometry.srow_z[index] = real(stored.srow_z[index]);
    }
    return header;
}

}  // namespace

NiftiHeader NiftiHeader::read(const fs::path& path, bool isCompressed) {
    std::array<std::byte, 4> first{};
    readNiftiStart(path, isCompressed, first);
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        switch (decodeNumber<std::uint32_t>(first, order)) {
            case sizeof(nifti_1_header): return readNiftiAs<nifti_1_header>(path, isCompressed, order);
            case sizeof(nifti_2_header): return readNiftiAs<nifti_2_header>(path, isCompressed, order);
            default: break;
        }
    }
    throw cannotRead(path, "it is not a NIfTI or Analyze file, or it is cut short");
}

}  // namespace voxkiln
