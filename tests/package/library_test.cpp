#include <gtest/gtest.h>
#include <voxkiln/voxkiln.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

class Library : public testing::Test {
public:
    Library() {
        fs::create_directory(folder);
        std::iota(ramp.voxels<std::uint16_t>().begin(), ramp.voxels<std::uint16_t>().end(), 0);
    }
    ~Library() override {
        std::error_code ignored;
        fs::remove_all(folder, ignored);
    }

protected:
    /// The maximum of three along x is the next voxel of the ramp, except at the end of a row.
    static void expectRampsMaximum(const Volume& result) {
        ASSERT_EQ(result.info().shape.voxels(), 120);
        for (int i = 0; i < 120; ++i) {
            EXPECT_EQ(result.voxels<std::uint16_t>()[i], i % 6 == 5 ? i : i + 1);
        }
    }

    fs::path folder = fs::temp_directory_path() / ("voxkiln-" + std::to_string(std::random_device()()));
    Volume ramp{VolumeInfo::of({.space = {4, 5, 6}}, DType::UInt16, {2, 0.5, 0.5})};
    std::shared_ptr<const Source> source = std::make_shared<MemorySource>(ramp);
    Steps maximum{"maximum size=1,1,3"};
    Engine engine;
};

TEST_F(Library, FiltersAVolumeOrABoxOfIt) {
    expectRampsMaximum(engine.run(ramp, maximum).volume);
    const Volume corner =
        engine.run(ramp, maximum, {.box = Box::in({}, Box3::at({1, 0, 2}, {1, 1, 1}))}).volume;
    EXPECT_EQ(corner.voxels<std::uint16_t>()[0], 33);
    EXPECT_THROW(engine.run(ramp, maximum, {.box = Box::in({}, Box3::of({9, 9, 9}))}), UsageError);
}

TEST_F(Library, WritesAFileThatKeepsItsSteps) {
    engine.write(source, maximum, folder / "out.tif");
    const Volume written = openSource(folder / "out.tif")->readAll();
    expectRampsMaximum(written);
    EXPECT_EQ(written.info().spacing, ramp.info().spacing);
    expectRampsMaximum(engine.run(ramp, Steps::load(folder / "out.tif")).volume);
    EXPECT_THROW(engine.write(source, maximum, folder / "out.tif"), FileError);
    EXPECT_THROW(
        engine.write(openSource(folder / "out.tif"), maximum, folder / "out.tif", {.overwrite = true}),
        FileError);
}

TEST_F(Library, ACopyOfStepsIsItsOwn) {
    Steps(maximum).add("statistics").save(folder / "steps.json");
    expectRampsMaximum(engine.run(ramp, maximum).volume);
    const Table table = engine.run(ramp, Steps::load(folder / "steps.json")).table;
    const auto column = std::ranges::find(table.columns, "mean") - table.columns.begin();
    EXPECT_DOUBLE_EQ(std::get<double>(table.rows.at(0).at(column)), 59.5 + 5.0 / 6);
}

TEST_F(Library, AVolumeStandsInForAFile) {
    const Volume difference =
        engine.run(ramp, Steps(maximum).add("subtract other=./dark"), {.files = {{"./dark", source}}}).volume;
    EXPECT_EQ(std::ranges::count(difference.voxels<float>(), 1.0F), 100);
    EXPECT_EQ(std::ranges::count(difference.voxels<float>(), 0.0F), 20);
}

TEST_F(Library, MistakesThrowAndLeaveItUsable) {
    EXPECT_THROW(Steps{"median sise=3"}, UsageError);
    EXPECT_THROW(Steps::preset("smoth", ramp.info()), UsageError);
    EXPECT_THROW(engine.run(Volume(), maximum), UsageError);
    EXPECT_THROW(engine.run(nullptr, maximum), UsageError);
    EXPECT_THROW(Engine({.device = 9999}), UsageError);
    std::stop_source stop;
    stop.request_stop();
    EXPECT_THROW(engine.run(ramp, maximum, {.control = {stop.get_token()}}), Cancelled);
    expectRampsMaximum(engine.run(ramp, maximum).volume);
}

TEST_F(Library, CustomCodeInAFileNeedsPermission) {
    std::ofstream(folder / "own.json")
        << R"({"format": "voxkiln-pipeline", "version": 1, "steps": [{"op": "custom", "params": {"file": "f.cl"}}]})";
    EXPECT_THROW(Steps::load(folder / "own.json"), UsageError);
    EXPECT_NO_THROW(Steps::load(folder / "own.json", true));
}

}  // namespace
}  // namespace voxkiln
