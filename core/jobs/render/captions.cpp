#include "core/jobs/render/captions.h"

#include <charconv>
#include <cmath>

#include "core/ops/render/colour_map.h"
#include "core/ops/render/scale_bar.h"

namespace voxkiln {
namespace {

/// `count` in two units, of which the larger has 60 of the smaller.
std::string inSixties(double count, const std::string& larger, const std::string& smaller) {
    const std::int64_t whole = std::llround(std::abs(count));
    return (count < 0 ? "-" : "") + std::to_string(whole / 60) + larger + (whole % 60 < 10 ? " 0" : " ") +
           std::to_string(whole % 60) + smaller;
}

}  // namespace

std::string formatMovieTime(const Timing& timing, std::int64_t t, std::int64_t timePoints) {
    if (!timing.isKnown()) {
        return "t = " + std::to_string(t);
    }
    const double seconds = timing.secondsAt(t);
    const double last = timing.secondsAt(timePoints - 1);
    const double interval = std::max(timing.interval.value_or(1), 1e-6);
    if (last >= 2 * 3600 && interval >= 60) {
        return inSixties(seconds / 60, " h", " min");
    }
    if (last >= 2 * 60 && interval >= 2) {
        return inSixties(seconds, " min", " s");
    }
    const int decimals =
        interval == std::round(interval) ? 0 : 1 - static_cast<int>(std::floor(std::log10(interval)));
    std::array<char, 400> text{};
    char* end =
        std::to_chars(text.data(), &text.back(), seconds, std::chars_format::fixed, std::max(decimals, 0))
            .ptr;
    return std::string(text.data(), end) + " s";
}

Captions::Captions(Canvas& panel)
    : panel_(panel),
      size_(std::max(11.0, std::sqrt(static_cast<double>(panel.width() * panel.height())) / 18)),
      margin_(std::round(size_ / 2)) {}

void Captions::addScaleBar(double pixelSize, bool calibrated) {
    const double length = roundNumberBelow(pixelSize * static_cast<double>(panel_.width()) / 3.5);
    const std::string text = formatLength(length, calibrated);
    const double bar = length / pixelSize;
    const double textWidth = Canvas::widthOf(text, size_);
    const double middle = static_cast<double>(panel_.width()) - margin_ - std::max(bar, textWidth) / 2;
    const std::int64_t left = std::llround(middle - bar / 2);
    const std::int64_t bottom = panel_.height() - std::llround(margin_);
    const Range columns{left, left + std::llround(bar)};
    const Range rows{bottom - std::llround(size_ / 5), bottom};
    panel_.write(text, middle - textWidth / 2, static_cast<double>(rows.begin) - 0.35 * size_, size_);
    panel_.fill({columns.begin - 1, columns.end + 1}, {rows.begin - 1, rows.end + 1}, Canvas::kBlack);
    panel_.fill(columns, rows, Canvas::kWhite);
}

void Captions::addClock(const Timing& timing, std::int64_t t, std::int64_t timePoints) {
    const std::string text = formatMovieTime(timing, t, timePoints);
    panel_.write(text, static_cast<double>(panel_.width()) - margin_ - Canvas::widthOf(text, size_),
                 margin_ + 0.7 * size_, size_);
}

void Captions::addName(const std::string& name, std::uint32_t colour) {
    // Pure blue could not be read on black.
    panel_.write(name, margin_, margin_ + (0.7 + names_++) * size_, size_,
                 colourBetween(colour, Canvas::kWhite, 0.25));
}

}  // namespace voxkiln
