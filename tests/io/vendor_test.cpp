#include <gtest/gtest.h>

#include "core/base/platform.h"
#include "core/base/worker_pool.h"
#include "core/formats/open.h"
#include "tests/io/support.h"

// What the command line cannot reach. tests/oracle compares the voxels with other readers.

namespace voxkiln {
namespace {

class VendorFiles : public testing::Test {
protected:
    void SetUp() override {
        const std::optional<std::string> folder = environmentVariable("VOXKILN_TEST_DATA");
        if (!folder) {
            GTEST_SKIP() << "VOXKILN_TEST_DATA is not set";
        }
        data = pathFromUtf8(*folder);
    }

    std::filesystem::path data;
};

TEST_F(VendorFiles, ACoarserImarisLevelIsRead) {
    const std::shared_ptr<const Source> source = openSource(data / "imaris_linked/image.ims");
    EXPECT_EQ(source->origin().files.size(), 4);
    const Box box = Box::in({2, 0}, Box3::at({3, 50, 40}, {8, 50, 50}));
    std::vector<std::uint8_t> voxels(box.space.voxels());
    source->read(box, std::as_writable_bytes(std::span(voxels)), 1);
    std::uint64_t weightedSum = 0;
    for (std::size_t i = 0; i < voxels.size(); ++i) {
        weightedSum += i * voxels[i];
    }
    EXPECT_EQ(weightedSum, 40931560541);  // from h5py
}

TEST_F(VendorFiles, ManyThreadsOpenAndReadAtOnce) {
    for (const char* name : {"imaris_linked/image.ims", "ovule.h5/label", "two_scenes.czi", "cluster.nd2"}) {
        const Volume whole = openSource(data / name)->readAll();
        const std::shared_ptr<const Source> shared = openSource(data / name);
        WorkerPool(6).forEach(6, [&](std::size_t item, std::size_t) {
            EXPECT_TRUE(sameVoxels((item % 2 == 0 ? shared : openSource(data / name))->readAll(), whole))
                << name;
        });
    }
}

TEST_F(VendorFiles, EachDataSetHasItsOwnIdentity) {
    EXPECT_EQ(openSource(data / "ovule.h5")->identity(), openSource(data / "ovule.h5/raw")->identity());
    EXPECT_NE(openSource(data / "ovule.h5/label")->identity(), openSource(data / "ovule.h5/raw")->identity());
    EXPECT_NE(openSource(data / "ovule.h5", {0, "XYZ", {}})->identity(),
              openSource(data / "ovule.h5")->identity());
}

}  // namespace
}  // namespace voxkiln
