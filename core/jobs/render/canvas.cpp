#include "core/jobs/render/canvas.h"

#include <stb_truetype.h>
#include <utf8.h>

#include <cmath>

#include "core/base/text.h"
#include "core/ops/render/colour_map.h"

extern "C" const unsigned char voxkiln_caption_font[];  // NOLINT(*-avoid-c-arrays, *-identifier-naming)

namespace voxkiln {
namespace {

const stbtt_fontinfo* captionFont() {
    static const stbtt_fontinfo kFont = [] {
        stbtt_fontinfo font{};
        stbtt_InitFont(&font, voxkiln_caption_font, 0);
        return font;
    }();
    return &kFont;
}

float fontScaleFor(double size) {
    return stbtt_ScaleForPixelHeight(captionFont(), static_cast<float>(size));
}

std::vector<int> codePointsOf(const std::string& text) {
    const std::string valid = validUtf8(text);
    std::vector<int> letters;
    utf8::utf8to32(valid.begin(), valid.end(), std::back_inserter(letters));
    return letters;
}

double advanceOf(int letter, double size) {
    int advance = 0;
    stbtt_GetCodepointHMetrics(captionFont(), letter, &advance, nullptr);
    return static_cast<double>(fontScaleFor(size)) * advance;
}

}  // namespace

std::vector<Colour> Canvas::colours() const {
    std::vector<Colour> all(pixels.size());
    std::ranges::transform(pixels, all.begin(), [](std::uint32_t pixel) {
        return Colour{static_cast<std::uint8_t>(pixel >> 16U), static_cast<std::uint8_t>(pixel >> 8U),
                      static_cast<std::uint8_t>(pixel)};
    });
    return all;
}

void Canvas::blend(std::int64_t x, std::int64_t y, std::uint32_t colour, double opacity) {
    if (x >= 0 && x < width_ && y >= 0 && y < height_) {
        pixels[y * width_ + x] = colourBetween(pixels[y * width_ + x], colour, opacity);
    }
}

void Canvas::fill(const Range& columns, const Range& rows, std::uint32_t colour) {
    forEachVoxelOf({{Range{0, 1}, rows, columns}},
                   [&](const Index3& at) { blend(at[kX], at[kY], colour, 1); });
}

void Canvas::paste(const Canvas& other, std::int64_t left, std::int64_t top) {
    for (std::int64_t y = 0; y < std::min(other.height_, height_ - top); ++y) {
        std::copy_n(other.pixels.begin() + y * other.width_, std::min(other.width_, width_ - left),
                    pixels.begin() + (top + y) * width_ + left);
    }
}

double Canvas::widthOf(const std::string& text, double size) {
    double width = 0;
    for (const int letter : codePointsOf(text)) {
        width += advanceOf(letter, size);
    }
    return width;
}

void Canvas::drawLetters(const std::string& text, double left, double baseline, double size,
                         std::uint32_t colour) {
    const float scale = fontScaleFor(size);
    for (const int letter : codePointsOf(text)) {
        if (left >= static_cast<double>(width_)) {
            return;
        }
        int columns = 0;
        int rows = 0;
        int right = 0;
        int down = 0;
        const auto release = [](unsigned char* bitmap) { stbtt_FreeBitmap(bitmap, nullptr); };
        const std::unique_ptr<unsigned char, decltype(release)> cover(stbtt_GetCodepointBitmapSubpixel(
            captionFont(), scale, scale, static_cast<float>(left - std::floor(left)), 0, letter, &columns,
            &rows, &right, &down));
        for (int at = 0; cover && at < columns * rows; ++at) {
            blend(std::llround(std::floor(left)) + right + at % columns,
                  std::llround(baseline) + down + at / columns, colour, cover.get()[at] / 255.0);
        }
        left += advanceOf(letter, size);
    }
}

void Canvas::write(const std::string& text, double left, double baseline, double size, std::uint32_t colour) {
    const double rim = std::max(1.0, std::round(size / 24));
    for (const auto& [right, down] : {std::pair(-rim, 0.0), {rim, 0.0}, {0.0, -rim}, {0.0, rim}}) {
        drawLetters(text, left + right, baseline + down, size, kBlack);
    }
    drawLetters(text, left, baseline, size, colour);
}

}  // namespace voxkiln
