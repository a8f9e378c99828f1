#pragma once

#include <map>
#include <set>
#include <string>

#include "core/ops/operation.h"
#include "core/volume/framed_table.h"

namespace voxkiln {

/// The window that stands for a length in voxels. An odd one does not shift the image.
double nearestOdd(double voxels);

/// What binding a step has brought to light, besides its task.
struct Remarks {
    /// What the user should know about how the settings were understood, as clauses with a full stop.
    std::set<std::string> notices;
    /// Whatever else decides the result besides settings and inputs, such as the text of a file.
    std::string identity;
};

/// What an operation is asked to do with one channel. The getters throw UsageError for a value that does not
/// fit this input.
class Arguments {
public:
    struct Given {
        std::map<std::string, Value> values;  ///< each parameter that is set or has a default
        std::set<std::string> typed;          ///< those that the step sets itself
        /// The step's input, then one for each Input parameter that names a stack, in the order of their
        /// declaration.
        std::vector<VolumeInfo> inputs;
        std::int64_t channel = 0;
        /// By parameter, those tables and transforms that are known before anything is computed.
        std::map<std::string, std::shared_ptr<const FramedTable>> tables;
        std::vector<std::size_t> paired;           ///< those of `inputs` whose voxels go with the first's
        std::shared_ptr<const FramedTable> found;  ///< by the operation's finding
        std::vector<std::string> tileNames;        ///< for a step that takes tiles, which are the last inputs
        std::shared_ptr<const Source> source;      ///< of the pipeline
    };

    Arguments(const Operation& operation, Given given, Remarks& remarks);

    /// With the content and optics of the channel that is bound, as if all had them. The first counts as
    /// recorded only where those that are paired with it are too.
    const VolumeInfo& input(std::size_t position = 0) const { return inputs_.at(position); }
    const std::vector<VolumeInfo>& inputs() const { return inputs_; }
    /// With those of each channel.
    const VolumeInfo& wholeInput(std::size_t position = 0) const { return wholeInputs_.at(position); }
    const std::string& operationName() const { return operation_.name; }
    Content content() const { return input().content[0]; }
    /// Null if its rows must first be measured.
    std::shared_ptr<const FramedTable> knownTable(const std::string& name) const { return tables_.at(name); }
    const std::vector<std::string>& tileNames() const { return tileNames_; }
    /// That of the pipeline, in whose voxels positions are given. The result then depends on it.
    const Source& source() const {
        dependsOn(source_->identity());
        return *source_;
    }
    const FramedTable& found() const { return *found_; }
    /// The same settings, applied to another grid.
    Arguments withInput(const VolumeInfo& other) const {
        return {operation_, {values_, typed_, {other}, 0, tables_}, remarks_};
    }
    /// The same settings, with no default that follows the voxel's proportions.
    Arguments inVoxels() const;

    void tell(const std::string& notice) const { remarks_.notices.insert(notice); }
    void dependsOn(const std::string& identity) const { remarks_.identity += identity; }

    bool isTyped(const std::string& name) const { return typed_.contains(name); }
    bool has(const std::string& name) const { return values_.contains(name); }
    bool isNumber(const std::string& name) const { return std::holds_alternative<double>(values_.at(name)); }

    double number(const std::string& name) const { return std::get<double>(values_.at(name)); }
    bool flag(const std::string& name) const { return std::get<bool>(values_.at(name)); }
    const std::string& text(const std::string& name) const { return std::get<std::string>(values_.at(name)); }
    const std::vector<double>& numbers(const std::string& name) const {
        return std::get<std::vector<double>>(values_.at(name));
    }
    std::vector<std::int64_t> indices(const std::string& name) const {
        const auto& list = std::get<std::vector<int>>(values_.at(name));
        return {list.begin(), list.end()};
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
    std::set<std::string> typed_;
    std::vector<VolumeInfo> wholeInputs_;
    std::vector<VolumeInfo> inputs_;
    std::map<std::string, std::shared_ptr<const FramedTable>> tables_;
    std::shared_ptr<const FramedTable> found_;
    std::vector<std::string> tileNames_;
    std::shared_ptr<const Source> source_;
    Remarks& remarks_;
};

}  // namespace voxkiln
