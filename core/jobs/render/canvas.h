#pragma once

#include <string>
#include <vector>

#include "core/volume/volume.h"

namespace voxkiln {

/// A picture that is being put together. Colours are 0xffRRGGBB, and what passes the edge is cut off.
class Canvas {
public:
    static constexpr std::uint32_t kBlack = 0xff000000;
    static constexpr std::uint32_t kWhite = 0xffffffff;

    Canvas(std::int64_t width, std::int64_t height, std::uint32_t colour = kBlack)
        : pixels(width * height, colour), width_(width), height_(height) {}

    std::int64_t width() const { return width_; }
    std::int64_t height() const { return height_; }
    std::vector<Colour> colours() const;

    void fill(const Range& columns, const Range& rows, std::uint32_t colour);
    void paste(const Canvas& other, std::int64_t left, std::int64_t top);
    /// `size` is the height of a line in pixels. A dark rim keeps the letters legible on any picture.
    void write(const std::string& text, double left, double baseline, double size,
               std::uint32_t colour = kWhite);
    static double widthOf(const std::string& text, double size);

    std::vector<std::uint32_t> pixels;  ///< row by row

private:
    void blend(std::int64_t x, std::int64_t y, std::uint32_t colour, double opacity);
    void drawLetters(const std::string& text, double left, double baseline, double size,
                     std::uint32_t colour);

    std::int64_t width_;
    std::int64_t height_;
};

}  // namespace voxkiln
