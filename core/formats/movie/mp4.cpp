#include <wels/codec_api.h>

#include <cmath>
#include <fstream>
#include <utility>

#include "core/base/error.h"
#include "core/base/staged_file.h"
#include "core/formats/movie/mp4_boxes.h"

namespace voxkiln {
namespace {

class Mp4Writer final : public MovieWriter {
public:
    Mp4Writer(const std::filesystem::path& path, const MovieFormat& format)
        : path_(path), given_(format), staged_(path), file_(staged_.path(), std::ios::binary) {
        constexpr std::int64_t kShortestSide = 16;
        track_.format = {std::max(roundUp(format.width, 2), kShortestSide),
                         std::max(roundUp(format.height, 2), kShortestSide), format.framesPerSecond};
        ISVCEncoder* encoder = nullptr;
        requireEncoded(WelsCreateSVCEncoder(&encoder));
        encoder_.reset(encoder);
        int logLevel = WELS_LOG_QUIET;
        encoder_->SetOption(ENCODER_OPTION_TRACE_LEVEL, &logLevel);
        const SEncParamExt settings = encoderSettings();
        requireEncoded(encoder_->InitializeExt(&settings));
        write(track_.head());
    }

    void add(std::span<const Colour> pixels) override {
        const auto [width, height, framesPerSecond] = track_.format;
        std::vector<std::uint8_t> planes = lumaAndChroma(pixels);
        SSourcePicture picture{};
        picture.iColorFormat = videoFormatI420;
        picture.iPicWidth = picture.iStride[0] = static_cast<int>(width);
        picture.iPicHeight = static_cast<int>(height);
        picture.iStride[1] = picture.iStride[2] = picture.iPicWidth / 2;
        picture.pData[0] = planes.data();
        picture.pData[1] = planes.data() + width * height;
        picture.pData[2] = planes.data() + width * height / 4 * 5;
        picture.uiTimeStamp =
            std::llround(1000 * static_cast<double>(track_.frameBytes.size()) / framesPerSecond);
        SFrameBSInfo encoded{};
        requireEncoded(encoder_->EncodeFrame(&picture, &encoded));
        requireEncoded(encoded.eFrameType == videoFrameTypeSkip ? 1 : 0);
        const std::string sample = sampleOf(encoded);
        write(sample);
        track_.frameBytes.push_back(sample.size());
        if (encoded.eFrameType == videoFrameTypeIDR) {
            track_.keyFrames.push_back(track_.frameBytes.size());
        }
    }

    void finish() override {
        write(track_.index());
        file_.seekp(0);
        write(track_.head());
        file_.close();
        requireWritten();
        staged_.commit();
    }

private:
    SEncParamExt encoderSettings() const {
        // A constant quality, since a bit rate that suits a film would smear small spots.
        constexpr int kQuantiser = 16;
        constexpr int kFramesBetweenKeys = 30;
        SEncParamExt settings{};
        encoder_->GetDefaultParams(&settings);
        SSpatialLayerConfig& layer = settings.sSpatialLayers[0];
        settings.iPicWidth = layer.iVideoWidth = static_cast<int>(track_.format.width);
        settings.iPicHeight = layer.iVideoHeight = static_cast<int>(track_.format.height);
        settings.fMaxFrameRate = layer.fFrameRate = static_cast<float>(std::max(given_.framesPerSecond, 1.0));
        settings.iRCMode = RC_OFF_MODE;
        settings.bEnableFrameSkip = settings.bEnableAdaptiveQuant = settings.bEnableBackgroundDetection =
            false;
        settings.uiIntraPeriod = kFramesBetweenKeys;
        settings.eSpsPpsIdStrategy = CONSTANT_ID;
        layer.iDLayerQp = kQuantiser;
        layer.bVideoSignalTypePresent = layer.bColorDescriptionPresent = true;
        layer.uiColorPrimaries = CP_BT709;
        layer.uiTransferCharacteristics = TRC_BT709;
        layer.uiColorMatrix = CM_BT709;
        return settings;
    }

    /// By ITU-R BT.709, with one colour for each four pixels.
    std::vector<std::uint8_t> lumaAndChroma(std::span<const Colour> pixels) const {
        const std::int64_t width = track_.format.width;
        const std::int64_t count = width * track_.format.height;
        std::vector<std::uint8_t> planes(count / 2 * 3);
        std::vector<double> chroma(count / 2);
        for (std::int64_t at = 0; at < count; ++at) {
            const std::int64_t y = at / width;
            const std::int64_t x = at % width;
            const auto [red, green, blue] =
                y < given_.height && x < given_.width ? pixels[y * given_.width + x] : Colour{};
            const double luma = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
            planes[at] = static_cast<std::uint8_t>(std::lround(16 + luma * 219 / 255));
            const std::int64_t square = y / 2 * (width / 2) + x / 2;
            chroma[square] += (blue - luma) / 1.8556;
            chroma[count / 4 + square] += (red - luma) / 1.5748;
        }
        std::ranges::transform(chroma, planes.begin() + count, [](double sum) {
            return static_cast<std::uint8_t>(std::lround(128 + sum / 4 * 224 / 255));
        });
        return planes;
    }

    /// The encoder begins each unit with a mark, where MP4 wants its length. Parameters go into the index.
    std::string sampleOf(const SFrameBSInfo& encoded) {
        constexpr int kSequenceUnit = 7;
        constexpr int kPictureUnit = 8;
        std::string sample;
        for (const SLayerBSInfo& layer : std::span(encoded.sLayerInfo).first(encoded.iLayerNum)) {
            const auto* next = reinterpret_cast<const char*>(layer.pBsBuf);
            for (const int length : std::span(layer.pNalLengthInByte, layer.iNalCount)) {
                std::string_view unit(std::exchange(next, next + length), length);
                unit.remove_prefix(unit.find('\x01') + 1);
                if (const int type = unit.front() & 0x1f; type == kSequenceUnit) {
                    track_.sequenceParameters = unit;
                } else if (type == kPictureUnit) {
                    track_.pictureParameters = unit;
                } else {
                    sample.append(bigEndian(unit.size())).append(unit);
                }
            }
        }
        return sample;
    }

    void write(std::string_view bytes) {
        file_ << bytes;
        requireWritten();
    }

    void requireWritten() const {
        if (!file_) {
            throw FileError("cannot write " + quotePath(path_) + ": the disk may be full");
        }
    }

    void requireEncoded(int status) const {
        if (status != 0) {
            throw FileError("cannot write " + quotePath(path_) + ": OpenH264 fails with code " +
                            std::to_string(status) + "; try a smaller size, or a GIF");
        }
    }

    std::filesystem::path path_;
    MovieFormat given_;
    Mp4Track track_;
    StagedFile staged_;
    std::ofstream file_;
    std::unique_ptr<ISVCEncoder, void (*)(ISVCEncoder*)> encoder_{nullptr, WelsDestroySVCEncoder};
};

}  // namespace

std::unique_ptr<MovieWriter> createMp4(const std::filesystem::path& path, const MovieFormat& format) {
    return std::make_unique<Mp4Writer>(path, format);
}

}  // namespace voxkiln
