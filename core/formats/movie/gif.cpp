#include <gif_lib.h>

#include <cmath>
#include <fstream>
#include <map>

#include "core/base/error.h"
#include "core/base/staged_file.h"
#include "core/formats/movie/movie.h"

namespace voxkiln {
namespace {

constexpr int kGifColours = 256;

struct IndexedPicture {
    std::array<GifColorType, kGifColours> palette{};
    std::vector<GifByteType> pixels;
};

class GifWriter final : public MovieWriter {
public:
    GifWriter(const std::filesystem::path& path, const MovieFormat& format)
        : path_(path),
          width_(static_cast<int>(format.width)),
          height_(static_cast<int>(format.height)),
          framesPerSecond_(format.framesPerSecond),
          staged_(path),
          file_(staged_.path(), std::ios::binary),
          gif_(EGifOpen(&file_, put, nullptr), [](GifFileType* gif) { EGifCloseFile(gif, nullptr); }) {
        require(gif_ != nullptr);
        EGifSetGifVersion(gif_.get(), true);
        constexpr std::string_view kLoopExtension = "NETSCAPE2.0";
        constexpr std::array<GifByteType, 3> kForEver{1, 0, 0};
        require(EGifPutScreenDesc(gif_.get(), width_, height_, 8, 0, nullptr) == GIF_OK &&
                EGifPutExtensionLeader(gif_.get(), APPLICATION_EXT_FUNC_CODE) == GIF_OK &&
                EGifPutExtensionBlock(gif_.get(), kLoopExtension.size(), kLoopExtension.data()) == GIF_OK &&
                EGifPutExtensionBlock(gif_.get(), kForEver.size(), kForEver.data()) == GIF_OK &&
                EGifPutExtensionTrailer(gif_.get()) == GIF_OK);
    }

    void add(std::span<const Colour> pixels) override {
        IndexedPicture picture = indexed(pixels);
        // Delays count hundredths of a second, and their rounding must not add up.
        const auto startOf = [this](int frame) {
            return static_cast<int>(std::lround(100 * frame / framesPerSecond_));
        };
        const GraphicsControlBlock timing{DISPOSE_DO_NOT, false, startOf(frames_ + 1) - startOf(frames_),
                                          NO_TRANSPARENT_COLOR};
        ++frames_;
        std::array<GifByteType, 4> block{};
        EGifGCBToExtension(&timing, block.data());
        const ColorMapObject palette{kGifColours, 8, false, picture.palette.data()};
        require(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE, block.size(), block.data()) == GIF_OK &&
                EGifPutImageDesc(gif_.get(), 0, 0, width_, height_, false, &palette) == GIF_OK &&
                EGifPutLine(gif_.get(), picture.pixels.data(), width_ * height_) == GIF_OK);
    }

    void finish() override {
        gif_.reset();
        file_.close();
        require(true);
        staged_.commit();
    }

private:
    static int put(GifFileType* gif, const GifByteType* bytes, int count) {
        auto& file = *static_cast<std::ofstream*>(gif->UserData);
        return file.write(reinterpret_cast<const char*>(bytes), count) ? count : 0;
    }

    void require(bool succeeded) const {
        if (!succeeded || !file_) {
            throw FileError("cannot write " + quotePath(path_) + ": the disk may be full");
        }
    }

    /// giflib keeps only 32 levels of each primary, so it is used only where there are too many colours.
    IndexedPicture indexed(std::span<const Colour> pixels) const {
        IndexedPicture picture{.pixels = std::vector<GifByteType>(pixels.size())};
        std::map<Colour, std::size_t> known;
        for (std::size_t at = 0; at < pixels.size() && known.size() <= kGifColours; ++at) {
            const auto index =
                static_cast<GifByteType>(known.try_emplace(pixels[at], known.size()).first->second);
            picture.pixels[at] = index;
            picture.palette[index] = {pixels[at][0], pixels[at][1], pixels[at][2]};
        }
        if (known.size() > kGifColours) {
            std::array<std::vector<GifByteType>, 3> primaries;
            for (std::size_t part = 0; part < primaries.size(); ++part) {
                primaries[part].resize(pixels.size());
                std::ranges::transform(pixels, primaries[part].begin(),
                                       [part](const Colour& pixel) { return pixel[part]; });
            }
            int count = kGifColours;
            require(GifQuantizeBuffer(width_, height_, &count, primaries[0].data(), primaries[1].data(),
                                      primaries[2].data(), picture.pixels.data(),
                                      picture.palette.data()) == GIF_OK);
            centrePalette(pixels, picture);
        }
        return picture;
    }

    /// giflib's own colours are up to 7 levels too dark.
    static void centrePalette(std::span<const Colour> pixels, IndexedPicture& picture) {
        std::array<std::array<double, 4>, kGifColours> sums{};
        for (std::size_t at = 0; at < pixels.size(); ++at) {
            auto& [red, green, blue, count] = sums[picture.pixels[at]];
            red += pixels[at][0];
            green += pixels[at][1];
            blue += pixels[at][2];
            ++count;
        }
        std::ranges::transform(sums, picture.palette.begin(), [](const std::array<double, 4>& sum) {
            const auto mean = [&](int part) {
                return static_cast<GifByteType>(std::lround(sum[part] / std::max(sum.back(), 1.0)));
            };
            return GifColorType{mean(0), mean(1), mean(2)};
        });
    }

    std::filesystem::path path_;
    int width_;
    int height_;
    double framesPerSecond_;
    int frames_ = 0;
    StagedFile staged_;
    std::ofstream file_;
    std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_;
};

}  // namespace

std::unique_ptr<MovieWriter> createGif(const std::filesystem::path& path, const MovieFormat& format) {
    return std::make_unique<GifWriter>(path, format);
}

}  // namespace voxkiln
