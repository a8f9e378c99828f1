#pragma once

#include <map>
#include <string>

#include "core/ops/operation.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// The window that stands for a length in voxels. An odd one does not shift the image.
double nearestOdd(double voxels);

/// What an operation is asked to do with one channel. The getters throw UsageError for a value that does not
/// fit this input.
class Arguments {
public:
    /// `values` has each parameter that is set or has a default. `inputs` has the step's input, then one for
    /// each Input parameter that names a volume, in the order of their declaration.
    Arguments(const Operation& operation, std::map<std::string, Value> values, std::vector<VolumeInfo> inputs)
        : operation_(operation), values_(std::move(values)), inputs_(std::move(inputs)) {}

    const VolumeInfo& input(std::size_t position = 0) const { return inputs_.at(position); }
    const std::vector<VolumeInfo>& inputs() const { return inputs_; }
    /// The same settings, applied to another grid.
    Arguments withInput(const VolumeInfo& other) const { return {operation_, values_, {other}}; }
    bool has(const std::string& name) const { return values_.contains(name); }
    bool isNumber(const std::string& name) const { return std::holds_alternative<double>(values_.at(name)); }

    double number(const std::string& name) const { return std::get<double>(values_.at(name)); }
    bool flag(const std::string& name) const { return std::get<bool>(values_.at(name)); }
    const std::string& text(const std::string& name) const { return std::get<std::string>(values_.at(name)); }
    const std::vector<double>& numbers(const std::string& name) const {
        return std::get<std::vector<double>>(values_.at(name));
    }
    /// For an enumeration whose values are in the order of the parameter's choices.
    template <class Enumeration>
    Enumeration choice(const std::string& name) const {
        return static_cast<Enumeration>(choiceIndex(name));
    }
    /// In voxels. A single number leaves out axes of length 1, which get 0 here and 1 from the next two.
    Vector3 lengths(const std::string& name) const { return perAxis(name, 0); }
    Vector3 factors(const std::string& name) const { return perAxis(name, 1); }
    Vector3 perAxis(const std::string& name, double neutral) const;
    Index3 sizes(const std::string& name) const;
    /// Lengths, rounded to whole voxels.
    Index3 radii(const std::string& name) const;
    /// The type that dtype= asks for, or else `own`.
    DType resultType(DType own) const;

private:
    std::size_t choiceIndex(const std::string& name) const;

    const Operation& operation_;
    std::map<std::string, Value> values_;
    std::vector<VolumeInfo> inputs_;
};

}  // namespace voxkiln
