#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// What the values of a channel mean.
enum class Content {
    Intensity,
    Labels,  ///< the numbers of objects; 0 is the background
    Mask,    ///< inside or not
    Complex,
};

/// Whether a value between two others means nothing, so that voxels must never be blended.
inline bool isDiscrete(Content content) {
    return content == Content::Labels || content == Content::Mask;
}

/// "intensity", "labels", "mask" or "complex".
std::string contentName(Content content);
std::optional<Content> parseContent(std::string_view name);

enum class Modality { Widefield, Confocal, SpinningDisk, LightSheet, Multiphoton };

/// "widefield", "confocal", "spinning_disk", "light_sheet" or "multiphoton".
std::string modalityName(Modality modality);
std::optional<Modality> parseModality(std::string_view name);

/// How a channel was imaged. What a file does not say has no value.
struct Optics {
    std::optional<Modality> modality;
    std::optional<double> na;
    std::optional<double> immersionIndex;
    std::optional<double> excitation;    ///< in micrometres
    std::optional<double> emission;      ///< in micrometres
    std::optional<double> pinhole;       ///< its diameter in Airy units
    std::optional<int> significantBits;  ///< of the detector; lost in a step that computes new values

    bool operator==(const Optics&) const = default;
};

/// One value for all channels, or one for each.
template <class Value>
class PerChannel {
public:
    PerChannel() = default;
    PerChannel(Value forAll) : values_{std::move(forAll)} {}  // NOLINT(*-explicit-*)
    explicit PerChannel(std::vector<Value> each) : values_(std::move(each)) {
        if (std::ranges::all_of(values_, [this](const Value& value) { return value == values_.front(); })) {
            values_.resize(1);
        }
    }

    const Value& operator[](std::int64_t channel) const { return values_.at(isUniform() ? 0 : channel); }
    bool isUniform() const { return values_.size() == 1; }
    bool fits(std::int64_t channels) const { return isUniform() || std::ssize(values_) == channels; }
    std::vector<Value> list(std::int64_t channels) const {
        return isUniform() ? std::vector<Value>(channels, values_.front()) : values_;
    }
    bool operator==(const PerChannel&) const = default;

private:
    std::vector<Value> values_{Value{}};
};

}  // namespace voxkiln
