#pragma once

#include <map>
#include <set>

#include "core/ops/task.h"
#include "core/pipeline/node_frame.h"

namespace voxkiln {

/// The frames of `within` that a measuring step takes together with `of`, itself included. Of those
/// that are sampled, only a few.
std::vector<NodeFrame> scopeOf(const NodeFrame& of, const Box& within);

/// What steps have measured of their whole scope, and what has been estimated in its place.
class Measurements {
public:
    /// The same for all frames of one scope.
    static std::string keyOf(const NodeFrame& of);

    /// Appends the measurements that `of` waits for, each after those that it waits for itself. It leaves out
    /// those that are known or `listed`.
    void listMissing(const NodeFrame& of, std::set<std::string>& listed,
                     std::vector<NodeFrame>& missing) const;

    void set(const NodeFrame& of, Table table) { exact_[keyOf(of)] = std::move(table); }
    void setEstimate(const NodeFrame& of, Table table) { estimates_[keyOf(of)] = std::move(table); }
    bool has(const NodeFrame& of) const { return exact_.contains(keyOf(of)) || isEstimate(of); }
    bool isEstimate(const NodeFrame& of) const { return estimates_.contains(keyOf(of)); }
    bool anyEstimate() const { return !estimates_.empty(); }
    const Table& get(const NodeFrame& of) const {
        return (isEstimate(of) ? estimates_ : exact_).at(keyOf(of));
    }
    /// For the tables that steps take. Null until it is set, unless the node knows its rows.
    const FramedTable* rowsOf(const Node& table) const;
    void setRows(const Node& table, std::shared_ptr<const FramedTable> rows) {
        tables_[table.key] = std::move(rows);
    }
    /// Tables can be large, so only these stay.
    void keepRowsOf(const std::vector<const Node*>& tables);
    /// The last few are kept, so that steps on one input, and changes to a step, share theirs.
    std::shared_ptr<const Sample> sampleOf(const std::string& key, const std::function<Sample()>& take);

    /// Forgets the estimates, and the rest too if there are very many.
    void startJob();

private:
    using KeptSample = std::pair<std::string, std::shared_ptr<const Sample>>;

    std::vector<KeptSample> samples_;
    std::map<std::string, Table> exact_;
    std::map<std::string, Table> estimates_;
    std::map<std::string, std::shared_ptr<const FramedTable>> tables_;
};

}  // namespace voxkiln
