#include "core/ops/arguments.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/engine/grids.h"
#include "core/volume/finest_spacing.h"

namespace voxkiln {
namespace {

/// What a length in micrometres, which is so many voxels, becomes if the parameter is a window.
double asWindow(const Parameter& parameter, double voxels) {
    if (parameter.kind != ParameterKind::Sizes) {
        return voxels;
    }
    return parameter.isCentred ? nearestOdd(voxels) : std::max(std::round(voxels), 1.0);
}

}  // namespace

double nearestOdd(double voxels) {
    return 2 * std::floor(voxels / 2 + 1e-9) + 1;  // the margin keeps 0.6 / 0.1 from being 5.99
}

Arguments::Arguments(const Operation& operation, Given given, Remarks& remarks)
    : operation_(operation),
      values_(std::move(given.values)),
      typed_(std::move(given.typed)),
      wholeInputs_(std::move(given.inputs)),
      inputs_(wholeInputs_),
      tables_(std::move(given.tables)),
      found_(std::move(given.found)),
      tileNames_(std::move(given.tileNames)),
      source_(std::move(given.source)),
      remarks_(remarks) {
    for (VolumeInfo& each : inputs_) {
        const std::int64_t channel = std::min(given.channel, each.shape.c - 1);
        each.content = Content(each.content[channel]);
        each.optics = Optics(each.optics[channel]);
    }
    VolumeInfo& first = inputs_.front();
    for (const std::size_t index : given.paired) {
        const VolumeInfo& other = inputs_[index];
        const bool isAlwaysTheSame = std::ranges::none_of(
            other.recorded.parts, [](const Recorded::Part& part) { return part.t || part.c; });
        if (other.shape == first.shape || (other.shape.space == first.shape.space && isAlwaysTheSame)) {
            first.recorded = first.recorded.sharedWith(other.recorded);
        }
    }
}

std::size_t Arguments::choiceIndex(const std::string& name) const {
    const std::vector<std::string>& choices = operation_.findParameter(name)->choices;
    return std::ranges::find(choices, std::get<std::string>(values_.at(name))) - choices.begin();
}

Vector3 Arguments::perAxis(const std::string& name, double neutral) const {
    const Parameter& parameter = *operation_.findParameter(name);
    const auto& given = std::get<AxisValues>(values_.at(name));
    const std::string setting = name + "=" + formatValue(given);
    Vector3 voxels{};
    for (const Axis axis : kAxes) {
        const auto [number, inMicrometres] = given.values[axis];
        const std::optional<double> spacing = input().spacing[axis];
        if ((!given.perAxis && input().shape.space[axis] == 1) || (inMicrometres && number == 0)) {
            voxels[axis] = neutral;
        } else if (parameter.followsProportions && !isTyped(name)) {
            voxels[axis] = asWindow(parameter, number * proportionsOf(input())[axis]);
        } else if (!inMicrometres) {
            voxels[axis] = number;
        } else if (!spacing) {
            throw UsageError(setting + ": the voxel size along " + axisName(axis) + " is unknown",
                             Remedy::SetVoxelSize, "give the value in voxels");
        } else {
            voxels[axis] = number / *spacing;
            const double used = asWindow(parameter, voxels[axis]);
            if (std::abs(used) > parameter.limits.high) {
                throw UsageError(setting + ": out of range; that is " + formatNumber(used, 6) +
                                 " voxels along " + axisName(axis) + ", and the most is " +
                                 formatNumber(parameter.limits.high));
            }
        }
    }
    return voxels;
}

Arguments Arguments::inVoxels() const {
    Arguments literal = *this;
    for (const auto& value : values_) {
        literal.typed_.insert(value.first);
    }
    return literal;
}

Index3 Arguments::sizes(const std::string& name) const {
    Vector3 voxels = perAxis(name, 1);
    for (const Axis axis : kAxes) {
        if (std::get<AxisValues>(values_.at(name)).values[axis].inMicrometres) {
            voxels[axis] = asWindow(*operation_.findParameter(name), voxels[axis]);
        }
    }
    return rounded(voxels);
}

Index3 Arguments::radii(const std::string& name) const {
    return rounded(lengths(name));
}

DType Arguments::resultType(DType own) const {
    const auto& name = std::get<std::string>(values_.at("dtype"));
    const DType result = name == "same" ? input().dtype : parseDType(name).value_or(own);
    if (own == DType::Complex64 && result != own) {
        refuseComplex();
    }
    return result;
}

}  // namespace voxkiln
