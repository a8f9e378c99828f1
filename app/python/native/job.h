#pragma once

#include <future>
#include <mutex>
#include <variant>

#include "app/python/native/resident.h"
#include "core/base/platform_guest.h"
#include "core/pipeline/pipeline.h"

namespace voxkiln::python {

struct Outcome {
    /// The flag says whether an export has left its output complete.
    std::variant<bool, Volume, ColumnTable, Pipeline, DeviceList, std::shared_ptr<const Source>> value;
    std::vector<std::string> notices;
};

/// Work on a thread of its own, which never touches Python. The caller's thread stays free to run signal
/// handlers, and no signal reaches the driver.
class Job {
public:
    using Work = std::function<Outcome(const JobControl&)>;

    explicit Job(Work work);
    /// Cancels, and waits.
    ~Job();
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    /// Whether it has ended within that time.
    bool wait(double seconds) const;
    void cancel() { stop_.request_stop(); }
    Progress progress() const;
    /// Once it has ended. Throws what the work threw.
    const Outcome& outcome() const { return ended_.get(); }

private:
    /// Kept here, so that what it holds of Python's is released by a thread that has the GIL.
    Work work_;
    HostSignalHandlers handlers_;
    std::stop_source stop_;
    mutable std::mutex mutex_;
    Progress progress_;
    std::shared_future<Outcome> ended_;
};

}  // namespace voxkiln::python
