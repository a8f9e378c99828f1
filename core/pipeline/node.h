#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/ops/finding.h"
#include "core/ops/operation.h"
#include "core/volume/framed_table.h"

namespace voxkiln {

struct Node;

/// The finding of one step, bound to its inputs.
struct Inquiry {
    std::string key;  ///< equal for equal answers
    std::string stepId;
    std::string stepName;
    std::function<Found(const Inspection&)> find;
    std::vector<std::shared_ptr<const Node>> inputs;
    std::string activity;  ///< as in Finding
};

/// Answers an inquiry, or gives nothing if that must wait.
using Finder = std::function<std::optional<Found>(const Inquiry&)>;

/// A source, or a step bound to its inputs. Immutable, so any thread may hold one.
struct Node {
    /// How one channel of a step is computed.
    struct Channel {
        std::shared_ptr<const Task> task;  ///< null for a channel that a table leaves out
        std::vector<std::shared_ptr<const Node>> inputs;
        std::vector<std::shared_ptr<const Node>> probes;  ///< one for each that its measurement has
        std::vector<std::shared_ptr<const Node>> tables;  ///< the tables and transforms that it takes
    };

    std::string id;
    std::string name;  ///< for messages: "step 2 (median)"
    std::string key;   ///< equal for nodes with equal results
    ResultKind kind = ResultKind::Volume;
    VolumeInfo info;                           ///< for a table, that of the volume which it measures
    std::shared_ptr<const Source> source;      ///< set for a source
    std::vector<Channel> channels;             ///< set for a step
    std::shared_ptr<const FramedTable> known;  ///< set for a table that needs no computing
    bool needsWholeInput = false;              ///< for any box of its result
    std::shared_ptr<const FramedTable> found;  ///< set for a step with a finding
    /// Set while `found` is only a stand-in. Nothing that is made from such a node can be computed.
    std::shared_ptr<const Inquiry> awaited;
    std::vector<std::shared_ptr<const Node>> overlay;  ///< as in Geometry
};

using NodePointer = std::shared_ptr<const Node>;

NodePointer sourceNode(std::shared_ptr<const Source> source, const std::string& id);

/// `last` and all that it is made from, each once and after its own inputs.
std::vector<const Node*> nodesBehind(const Node& last, bool throughTables = true);

/// The first inquiry that `node` waits for, or null.
std::shared_ptr<const Inquiry> awaitedBy(const Node& node);

/// The rows that a step makes for one frame, behind the columns t and c and before t_s. Without a time point
/// or a channel they hold for all.
void frameRows(Table& framed, const Table& rows, const Node& node, std::optional<std::int64_t> t,
               std::optional<std::int64_t> c);

}  // namespace voxkiln
