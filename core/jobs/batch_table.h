#pragma once

#include "core/jobs/batch.h"
#include "core/jobs/export.h"

namespace voxkiln {

/// The one table of a batch. It is joined from the CSV files of the inputs, so it is complete even if an
/// earlier run has made some of them.
class BatchTable {
public:
    /// Throws unless `path` may be written. The untouched table of a batch into the same folder always may.
    BatchTable(const std::filesystem::path& path, const BatchRequest& batch);

    /// Throws FileError if the table would replace one of these files.
    void requireApartFrom(std::vector<std::filesystem::path> inputs) const;
    void add(const BatchOutcome& outcome) { parts_.push_back(outcome); }
    /// Columns are matched by name, and `file` and `series` follow them. Returns how many tables it has
    /// joined; with none, it writes nothing.
    std::size_t write(const JobControl& control) const;

private:
    ExportRequest destination() const;

    ExportRequest request_;
    std::vector<BatchOutcome> parts_;
};

}  // namespace voxkiln
