#include "core/jobs/batch_table.h"

#include <algorithm>
#include <fstream>

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/formats/csv.h"
#include "core/formats/formats.h"
#include "core/jobs/destination.h"
#include "core/jobs/job_key.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kJoinedBlockBytes = 1 << 20;

/// Reads a CSV file of ours row by row. Cells stay as they are written, so that no number changes.
class WrittenRows {
public:
    explicit WrittenRows(const fs::path& path) : path_(path), file_(path, std::ios::binary) {
        std::vector<std::string> names;
        if (!next(names)) {
            throw cannotRead(path_, "it has gone or is empty; run the batch again");
        }
        heading_ = std::move(names);
    }

    const std::vector<std::string>& heading() const { return heading_; }

    bool next(std::vector<std::string>& cells) {
        cells.assign(1, "");
        bool isQuoted = false;
        while (std::getline(file_, line_)) {
            for (const char letter : line_) {
                isQuoted = isQuoted != (letter == '"');
                if (!isQuoted && letter == ',') {
                    cells.emplace_back();
                } else if (isQuoted || letter != '\r') {
                    cells.back() += letter;
                }
            }
            if (!isQuoted) {
                if (file_.eof() || (!heading_.empty() && cells.size() != heading_.size())) {
                    refuse();
                }
                return true;
            }
            cells.back() += '\n';
        }
        if (isQuoted || file_.bad()) {
            refuse();
        }
        return false;
    }

private:
    [[noreturn]] void refuse() const {
        throw cannotRead(path_, "it is damaged; delete it and run the batch again");
    }

    fs::path path_;
    std::ifstream file_;
    std::string line_;
    std::vector<std::string> heading_;
};

/// Where each column of `heading` is in `columns`, which gets those that it lacks.
std::vector<std::size_t> placesAmong(std::vector<std::string>& columns,
                                     const std::vector<std::string>& heading) {
    std::vector<std::size_t> places;
    for (const std::string& name : heading) {
        std::size_t place = 0;
        while (place < columns.size() && (columns[place] != name || std::ranges::count(places, place) > 0)) {
            ++place;
        }
        if (place == columns.size()) {
            columns.push_back(name);
        }
        places.push_back(place);
    }
    return places;
}

/// Always in quotes, since a name such as 007 is no number.
std::string cellOfName(const std::string& name) {
    std::string cell = csvHeader({{name}});
    cell.resize(cell.size() - std::string_view("\r\n").size());
    return cell.starts_with('"') ? cell : '"' + cell + '"';
}

}  // namespace

BatchTable::BatchTable(const fs::path& path, const BatchRequest& batch)
    : request_{.path = path,
               .overwrite = batch.overwrite,
               .inputs = batch.inputs,
               .job = digest("table of " + pathToUtf8(trueNameOf(batch.folder)))} {
    if (!hasExtension(path, ".csv")) {
        throw UsageError(cannotWrite(path, "it is a table; end the name in .csv").what());
    }
    request_.inputs.insert(request_.inputs.end(), batch.alsoRead.begin(), batch.alsoRead.end());
    checkDestination(destination());
}

ExportRequest BatchTable::destination() const {
    ExportRequest request = request_;
    request.overwrite = request.overwrite || isResultOfJob(request.path, request.job);
    return request;
}

void BatchTable::requireApartFrom(std::vector<fs::path> inputs) const {
    requireFreeName({.path = request_.path, .overwrite = true, .inputs = std::move(inputs)});
}

std::size_t BatchTable::write(const JobControl& control) const {
    if (parts_.empty()) {
        return 0;
    }
    std::vector<std::string> columns;
    for (const BatchOutcome& part : parts_) {
        placesAmong(columns, WrittenRows(part.output).heading());
    }
    const bool hasNames =
        std::ranges::any_of(parts_, [](const BatchOutcome& part) { return !part.seriesName.empty(); });
    try {
        const StagedFile staged(request_.path);
        {
            RandomAccessFile file(staged.path(), RandomAccessFile::Mode::Write);
            std::uint64_t end = 0;
            std::string text =
                join(columns, ",") + (hasNames ? ",file,series,series_name\r\n" : ",file,series\r\n");
            const auto flush = [&] {
                control.throwIfCancelled();
                file.write(end, std::as_bytes(std::span(text)));
                end += text.size();
                text.clear();
            };
            for (const BatchOutcome& part : parts_) {
                WrittenRows rows(part.output);
                const std::vector<std::size_t> places = placesAmong(columns, rows.heading());
                std::vector<std::string> joined(columns.size());
                joined.insert(joined.end(),
                              {cellOfName(pathToUtf8(part.input)), std::to_string(part.series)});
                if (hasNames) {
                    joined.push_back(part.seriesName.empty() ? "" : cellOfName(part.seriesName));
                }
                for (std::vector<std::string> cells; rows.next(cells);) {
                    for (std::size_t column = 0; column < cells.size(); ++column) {
                        joined[places[column]] = std::move(cells[column]);
                    }
                    text.append(join(joined, ",")).append("\r\n");
                    if (text.size() >= kJoinedBlockBytes) {
                        flush();
                    }
                }
            }
            flush();
        }
        requireFreeName(destination());  // a long batch leaves time for another file to take the name
        staged.commit();
    } catch (const FileError& error) {
        throw underFinalName(error, request_.path);
    }
    markResultOfJob(request_.path, request_.job);
    return parts_.size();
}

}  // namespace voxkiln
