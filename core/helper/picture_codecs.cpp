#include "core/formats/picture_codecs.h"

#include <openjpeg.h>

#include <cstring>
#include <utility>

#include "core/formats/records.h"
#include "core/helper/jpeg_xr.h"
#include "core/helper/services.h"

namespace voxkiln {
namespace {

struct Jpeg2000Bytes {
    std::span<const std::byte> all;
    std::size_t at = 0;

    static OPJ_SIZE_T read(void* out, OPJ_SIZE_T wanted, void* self) {
        auto& [all, at] = *static_cast<Jpeg2000Bytes*>(self);
        if (at >= all.size()) {
            return static_cast<OPJ_SIZE_T>(-1);
        }
        const std::size_t count = std::min(wanted, all.size() - at);
        std::memcpy(out, &all[std::exchange(at, at + count)], count);
        return count;
    }

    static OPJ_OFF_T skip(OPJ_OFF_T count, void* self) {
        static_cast<Jpeg2000Bytes*>(self)->at += count;
        return count;
    }

    static OPJ_BOOL seek(OPJ_OFF_T to, void* self) {
        static_cast<Jpeg2000Bytes*>(self)->at = to;
        return OPJ_TRUE;
    }
};

/// Empty if it is damaged, or another picture than promised.
std::string decodeJpeg2000(std::span<const std::byte> packed, const PackedPicture& picture) {
    Jpeg2000Bytes bytes{packed};
    const std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)> stream(
        opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
    opj_stream_set_user_data(stream.get(), &bytes, nullptr);
    opj_stream_set_user_data_length(stream.get(), packed.size());
    opj_stream_set_read_function(stream.get(), Jpeg2000Bytes::read);
    opj_stream_set_skip_function(stream.get(), Jpeg2000Bytes::skip);
    opj_stream_set_seek_function(stream.get(), Jpeg2000Bytes::seek);
    const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
        opj_create_decompress(asCharacters(packed).starts_with("\xFF\x4F") ? OPJ_CODEC_J2K : OPJ_CODEC_JP2),
        opj_destroy_codec);
    opj_dparameters_t settings{};
    opj_set_default_decoder_parameters(&settings);
    opj_image_t* found = nullptr;
    const bool hasHeader = opj_setup_decoder(codec.get(), &settings) != 0 &&
                           opj_read_header(stream.get(), codec.get(), &found) != 0;
    const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> image(found, opj_image_destroy);
    const auto isAsPromised = [&] {
        return image->numcomps == picture.samples &&
               std::ranges::all_of(std::span(image->comps, image->numcomps),
                                   [&](const opj_image_comp_t& sample) {
                                       return sample.w == picture.width && sample.h == picture.height &&
                                              sample.prec <= 8 * picture.valueBytes;
                                   });
    };
    if (!hasHeader || !isAsPromised() || opj_decode(codec.get(), stream.get(), found) == 0 ||
        opj_end_decompress(codec.get(), stream.get()) == 0 || !isAsPromised()) {
        return {};
    }
    std::string pixels(picture.bytes(), 0);
    const std::size_t lowBytes =
        std::endian::native == std::endian::little ? 0 : sizeof(OPJ_INT32) - picture.valueBytes;
    for (std::int64_t sample = 0; sample < picture.samples; ++sample) {
        copyValues(reinterpret_cast<const std::byte*>(image->comps[sample].data) + lowBytes,
                   sizeof(OPJ_INT32) / picture.valueBytes,
                   reinterpret_cast<std::byte*>(&pixels[sample * picture.valueBytes]), picture.samples,
                   picture.height * picture.width, picture.valueBytes);
    }
    return pixels;
}

std::string decodePicture(const JsonValue& question) {
    const PackedPicture picture = question.at("picture");
    std::vector<std::byte> packed = RecordFile(picture.file).read(picture.offset, picture.size);
    const bool isXr = picture.codec == PictureCodec::JpegXr;
    std::string pixels = picture.valueBytes > 4 ? ""
                         : isXr                 ? decodeJpegXr(packed, picture)
                                                : decodeJpeg2000(packed, picture);
    if (pixels.empty()) {
        throw cannotRead(picture.file,
                         std::string("its ") + (isXr ? "JPEG XR" : "JPEG 2000") +
                             " data is cut short or damaged, or not of the size and type that it states");
    }
    return pixels;
}

}  // namespace

ParserServices pictureCodecServices() {
    return {{kDecodePicture, decodePicture}};
}

}  // namespace voxkiln
