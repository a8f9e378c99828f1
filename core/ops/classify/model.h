#pragma once

#include "core/ops/classify/forest.h"

namespace voxkiln {

/// A trained forest, with all that it takes to compute its features from another stack.
/// docs/reference/classifier.md describes its rows.
struct ClassifierModel {
    static constexpr std::int64_t kVersion = 1;

    std::string dtype;                  ///< of the stack that it was trained on
    std::vector<std::string> channels;  ///< their names, which may be empty
    std::vector<std::string> classes;   ///< likewise, for each of the forest's labels
    Features features;                  ///< whose sigma is in micrometres if `isPhysical`
    bool isPhysical = false;
    Forest forest;

    /// Throws UsageError unless the rows are a whole and sound model.
    static ClassifierModel fromRows(const ColumnTable& rows);
    Table rows() const;
};

/// A name as a model holds it.
std::string nameInModel(const std::string& name);

}  // namespace voxkiln
