#pragma once

#include <complex>
#include <functional>
#include <vector>

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/fft/transform.h"

namespace voxkiln {

/// An input for a transform of any size, and its result in closed form. Both are products of one factor for
/// each axis, so they take no memory and little time.
class KnownSpectrum {
public:
    explicit KnownSpectrum(const Transform& transform);

    /// Both arrays are as FftPlans::run takes them.
    void writeInput(Context& context, const DeviceArray& to) const;
    /// Throws WrongAnswer.
    void expectResult(Context& context, const DeviceArray& found) const;

private:
    using Factors = std::array<std::vector<std::complex<float>>, 3>;

    Factors input_;
    Factors result_;
    std::int64_t resultWidth_;  ///< the numbers of a row that count
};

/// A trial: `transform` is given an array with the known input, and must leave the result in it.
void tryTransform(Context& context, const Transform& known,
                  const std::function<void(const DeviceArray&)>& transform);

/// The transform along one axis of `whole`, for a few lines only.
Transform fewLinesOf(const Transform& whole, Axis axis);
/// Such as "290 along x, inverse, real".
std::string describeLines(const Transform& transform, Axis axis);

}  // namespace voxkiln
