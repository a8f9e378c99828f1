#include <set>

#include "core/base/staged_file.h"
#include "core/formats/open.h"
#include "core/jobs/export.h"
#include "core/pipeline/pipeline_json.h"
#include "core/session/preferences.h"
#include "core/session/project.h"
#include "core/volume/memory_source.h"
#include "tests/disk/faulty_disk.h"
#include "tests/io/support.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

enum Edition { kEarlier, kNew, kNeither };

/// Something that is saved over an earlier edition of itself.
struct Saved {
    std::string name;
    std::function<void(const fs::path&, Edition)> save;
    std::function<bool(const fs::path&, Edition)> holds;
    bool canExchange = true;

    Edition editionAt(const fs::path& path) const {
        try {
            return holds(path, kEarlier) ? kEarlier : holds(path, kNew) ? kNew : kNeither;
        } catch (const Error&) {
            return kNeither;
        }
    }
};

/// Both have one shape, so that a mixture of their chunks would open.
Saved savedStack(const std::string& extension, bool compress = false) {
    const Volume earlier = randomVolume(VolumeInfo::of({.space = {2, 2, 300}}, DType::UInt16));
    Volume later(earlier.info());
    std::ranges::reverse_copy(earlier.bytes(), later.bytes().begin());
    const std::array<std::shared_ptr<const Source>, 2> sources{std::make_shared<MemorySource>(earlier),
                                                               std::make_shared<MemorySource>(later)};
    return {"out" + extension,
            [=](const fs::path& path, Edition edition) {
                const auto& source = sources.at(edition);
                exportResult(nullptr, {.key = source->identity(), .info = source->info(), .source = source},
                             {.path = path, .overwrite = true, .compress = compress});
            },
            [=](const fs::path& path, Edition edition) {
                return sameVoxels(openSource(path)->readAll(), sources.at(edition)->readAll());
            }};
}

std::vector<Saved> allThatIsSaved() {
    std::vector<Saved> all{savedStack(".ome.tif", true), savedStack(".zarr")};
    all.back().canExchange = false;
    for (const FileFormat& format : writableFormats()) {
        all.push_back(savedStack(format.extensions.front()));
    }
    const auto registry = std::make_shared<Registry>(Registry::builtIn());
    const auto steps = [](Edition edition) {
        return Pipeline{std::vector<Step>(edition + 1, {.operation = "median"})};
    };
    all.push_back({"out.voxkiln",
                   [=](const fs::path& path, Edition edition) {
                       saveProject(*registry, {.pipeline = steps(edition)}, path);
                   },
                   [=](const fs::path& path, Edition edition) {
                       return loadProject(*registry, path).pipeline.steps.size() ==
                              steps(edition).steps.size();
                   }});
    all.push_back(
        {"out.json",
         [=](const fs::path& path, Edition edition) { savePipeline(*registry, steps(edition), path); },
         [=](const fs::path& path, Edition edition) {
             return loadPipeline(*registry, path).steps.size() == steps(edition).steps.size();
         }});
    all.push_back({"preferences.json",
                   [](const fs::path& path, Edition edition) {
                       savePreferences({.theme = Theme::Light, .wheelZooms = edition == kNew}, path);
                   },
                   [](const fs::path& path, Edition edition) {
                       return loadPreferences(path) ==
                              Preferences{.theme = Theme::Light, .wheelZooms = edition == kNew};
                   }});
    return all;
}

std::set<fs::path> namesIn(const fs::path& folder) {
    std::set<fs::path> names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        names.insert(entry.path());
    }
    return names;
}

class DiskFaults : public FolderTest {
protected:
    /// Lets the fault strike at each call that changes the disk, in turn.
    void strikeAtEveryMoment(DiskFault fault, const std::string& cause) const {
        for (const Saved& saved : allThatIsSaved()) {
            int moment = 0;
            while (strike(saved, {fault, moment, folder(), saved.canExchange}, cause) && !HasFailure()) {
                ++moment;
            }
            ASSERT_GT(moment, 5) << saved.name << " did not go through the faulty disk";
            fs::remove_all(folder());
            fs::create_directory(folder());
        }
    }

private:
    bool strike(const Saved& saved, const DiskTrouble& trouble, const std::string& cause) const {
        SCOPED_TRACE(saved.name + " at moment " + std::to_string(trouble.moment));
        const fs::path path = folder() / saved.name;
        saved.save(path, kEarlier);
        const std::set<fs::path> tidy = namesIn(folder());
        const DiskOutcome outcome = runInTrouble(trouble, [&] { saved.save(path, kNew); });
        if (!outcome.succeeded && trouble.fault != DiskFault::Killed) {
            EXPECT_NE(outcome.complaint.find(cause), std::string::npos) << outcome.complaint;
            EXPECT_NE(outcome.complaint.find(pathToUtf8(path)), std::string::npos) << outcome.complaint;
        }
        if (trouble.fault == DiskFault::Vanished) {
            EXPECT_TRUE(!fs::exists(path) || saved.editionAt(path) == kNew);
            fs::create_directory(folder());
        } else {
            expectWhole(saved, outcome, trouble.fault);
        }
        const fs::path unfinished = fs::path(path) += ".unfinished";
        if (trouble.fault == DiskFault::Full && !fs::exists(unfinished)) {
            EXPECT_EQ(namesIn(folder()), tidy);
        }

        saved.save(path, kNew);
        EXPECT_EQ(saved.editionAt(path), kNew);
        EXPECT_EQ(namesIn(folder()), tidy);
        return outcome.struck;
    }

    void expectWhole(const Saved& saved, const DiskOutcome& outcome, DiskFault fault) const {
        const fs::path path = folder() / saved.name;
        if (!saved.canExchange && !fs::exists(path)) {
            // Caught between two renames. The next export puts it back, even if it fails itself.
            std::stop_source stop;
            stop.request_stop();
            const auto source = std::make_shared<MemorySource>(randomVolume({}));
            EXPECT_THROW(exportResult(nullptr, {.info = source->info(), .source = source},
                                      {.path = path, .overwrite = true}, {stop.get_token()}),
                         Cancelled);
        }
        const Edition found = saved.editionAt(path);
        if (fault == DiskFault::Killed && !outcome.succeeded) {
            EXPECT_NE(found, kNeither);
        } else {
            EXPECT_EQ(found, outcome.succeeded ? kNew : kEarlier);
        }
    }
};

TEST_F(DiskFaults, Killed) {
    strikeAtEveryMoment(DiskFault::Killed, "");
}

TEST_F(DiskFaults, Full) {
    strikeAtEveryMoment(DiskFault::Full, "No space left");
}

TEST_F(DiskFaults, ReadOnly) {
    strikeAtEveryMoment(DiskFault::ReadOnly, "Read-only");
}

TEST_F(DiskFaults, Vanished) {
    strikeAtEveryMoment(DiskFault::Vanished, "cannot ");
}

using Staging = FolderTest;

TEST_F(Staging, ALivingWritersFileIsLeftAlone) {
    const StagedFile slow(folder() / "slow");
    slow.write("begun");
    writeFileAtomically(folder() / "quick", "");
    slow.commit();
    EXPECT_EQ(readSmallFile(folder() / "slow", 100), "begun");
}

TEST_F(Staging, AnotherMachinesFileIsRemovedOnlyAfterAWeek) {
    const std::array names{folder() / ".voxkiln-1-elsewhere.lock", folder() / ".voxkiln-1-elsewhere.part"};
    for (const fs::path& name : names) {
        writeFileAtomically(name, "");
    }
    for (const fs::path& name : names) {
        writeFileAtomically(folder() / "out", "");
        EXPECT_EQ(fileCount(), 3);
        fs::last_write_time(name, fs::file_time_type::clock::now() - std::chrono::days(8));
    }
    writeFileAtomically(folder() / "out", "");
    EXPECT_EQ(fileCount(), 1);
}

TEST_F(Staging, APrivateFileStaysPrivate) {
    const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
    writeFileAtomically(folder() / "out", "earlier");
    fs::permissions(folder() / "out", own);
    writeFileAtomically(folder() / "out", "new");
    EXPECT_EQ(fs::status(folder() / "out").permissions(), own);
}

}  // namespace
}  // namespace voxkiln
