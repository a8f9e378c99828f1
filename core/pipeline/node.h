#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/ops/operation.h"
#include "core/volume/framed_table.h"

namespace voxkiln {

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
};

using NodePointer = std::shared_ptr<const Node>;

/// `last` and all that it is made from, each once and after its own inputs.
std::vector<const Node*> nodesBehind(const Node& last, bool throughTables = true);

/// The rows that a step makes for one frame, behind the columns t and c and before t_s. Without a time point
/// or a channel they hold for all.
void frameRows(Table& framed, const Table& rows, const Node& node, std::optional<std::int64_t> t,
               std::optional<std::int64_t> c);

}  // namespace voxkiln
