#include "core/formats/picture_codecs.h"

#include "core/store/paths.h"

namespace voxkiln {

std::vector<std::byte> PackedPicture::decode() const {
    if (static_cast<double>(height) * static_cast<double>(width) * static_cast<double>(samples * valueBytes) >
        0x1p31) {
        throw cannotRead(file, "a compressed picture in it passes the limit of 2 GiB");
    }
    return ParserCalls(codec == PictureCodec::Jpeg2000 ? "OpenJPEG" : "the JPEG XR library", file)
        .askForVoxels(kDecodePicture, {{"picture", *this}}, bytes());
}

}  // namespace voxkiln
