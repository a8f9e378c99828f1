#include "core/session/project.h"

#include "core/base/error.h"
#include "core/pipeline/graph.h"
#include "core/pipeline/presets.h"
#include "core/volume/memory_source.h"
#include "tests/io/support.h"

namespace voxkiln {
namespace {

class ProjectFile : public FolderTest {
protected:
    std::filesystem::path at(const std::string& name) const {
        return std::filesystem::canonical(folder()) / pathFromUtf8(name);
    }

    /// Saves study/work/p.voxkiln, which names three files around it.
    void saveStudy() const {
        std::filesystem::create_directories(at("study/work"));
        for (const char* name : {"study/Größe 細胞.h5", "study/work/dark.tif", "study/work/f.cl"}) {
            writeFileAtomically(at(name), "");
        }
        const Project project{
            {StackReference::Kind::File,
             at("study/Größe 細胞.h5/raw"),
             {.series = 2,
              .axes = "ZCYX",
              .spacing = Spacing{std::nullopt, 0.1, 1.0 / 3},
              .pages = "Z=?,C=2",
              .properties = {{"emission@1", "0.52µm"}, {"na", "unknown"}}}},
            {{{.operation = "subtract", .settings = {{"other", pathToUtf8(at("study/work/dark.tif"))}}},
              {.operation = "custom", .settings = {{"file", pathToUtf8(at("study/work/f.cl"))}}}}},
            Box3::at({1, 2, 3}, {4, 5, 6}),
            R"({"gamma":0.5})"};
        saveProject(registry, project, at("study/work/p.voxkiln"));
    }

    void expectFilesIn(const Project& project, const std::string& study) const {
        EXPECT_EQ(project.stack.file, at(study + "/Größe 細胞.h5/raw"));
        EXPECT_EQ(pathFromUtf8(project.pipeline.steps[0].settings.at("other")), at(study + "/work/dark.tif"));
        EXPECT_EQ(pathFromUtf8(project.pipeline.steps[1].settings.at("file")), at(study + "/work/f.cl"));
    }

    std::string complaintAbout(const std::string& text) const {
        writeFileAtomically(at("p.voxkiln"), text);
        try {
            loadProject(registry, at("p.voxkiln"));
        } catch (const UsageError& error) {
            return error.what();
        }
        return "none";
    }

    const Registry registry = Registry::builtIn();
};

TEST_F(ProjectFile, KeepsEveryPart) {
    saveStudy();
    const Project project = loadProject(registry, at("study/work/p.voxkiln"));
    expectFilesIn(project, "study");
    EXPECT_EQ(project.stack.options.series, 2);
    EXPECT_EQ(project.stack.options.axes, "ZCYX");
    EXPECT_EQ(project.stack.options.pages, "Z=?,C=2");
    EXPECT_EQ(project.stack.options.properties, (Properties{{"emission@1", "0.52µm"}, {"na", "unknown"}}));
    EXPECT_EQ(project.stack.options.spacing, (Spacing{std::nullopt, 0.1, 1.0 / 3}));
    EXPECT_EQ(project.crop, Box3::at({1, 2, 3}, {4, 5, 6}));
    EXPECT_EQ(project.displayJson, R"({"gamma":0.5})");
}

TEST_F(ProjectFile, ACopyOfTheFolderUsesItsOwnFiles) {
    saveStudy();
    std::filesystem::copy(at("study"), at("copy"), std::filesystem::copy_options::recursive);
    expectFilesIn(loadProject(registry, at("copy/work/p.voxkiln")), "copy");
}

TEST_F(ProjectFile, FindsItsFilesAfterItHasMovedAlone) {
    saveStudy();
    std::filesystem::create_directories(at("a/b"));
    std::filesystem::rename(at("study/work/p.voxkiln"), at("a/b/p.voxkiln"));
    expectFilesIn(loadProject(registry, at("a/b/p.voxkiln")), "study");
}

TEST_F(ProjectFile, AFailedSaveKeepsTheEarlierFile) {
    saveStudy();
    const Project bad{.pipeline = {{{.operation = "gaussian", .settings = {{"sigma", "-1"}}}}}};
    EXPECT_THROW(saveProject(registry, bad, at("study/work/p.voxkiln")), UsageError);
    expectFilesIn(loadProject(registry, at("study/work/p.voxkiln")), "study");
}

TEST_F(ProjectFile, NamesWhatIsWrong) {
    const std::string head = R"({"format": "voxkiln-project", "version": 1, )";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"\xEF\xBB\xBF" + head + "\r\n// mine\r\n\"source\": {\"built_in\": \"sample\"}}\r\n", "none"},
        {R"({"format": "voxkiln-project", "version": 3, "layers": []})", "newer Voxkiln"},
        {R"({"format": "voxkiln-pipeline", "version": 1, "steps": []})", "not a project"},
        {head + R"("corp": {}})", "unknown field 'corp'"},
        {head + R"("source": {"file": "a.tif", "serie": 1}})", "'serie'; did you mean 'series'"},
        {head + R"("source": {"file": "a.tif", "series": -1}})", "'series' must be"},
        {head + R"("source": {"file": "a.tif", "series": 4294967296}})", "'series' must be"},
        {head + R"("source": {"file": "a.tif", "spacing_um": [1, 0, 1]}})", "'spacing_um' must be"},
        {head + R"("source": {"file": "a.tif", "series": 1.0}})", "none"},
        {head + R"("source": {"file": "a.tif", "series": 1.5}})", "'series' must be"},
        {head + R"("source": {}})", "'file' must name"},
        {head + R"("source": "a.tif"})", "in 'source'"},
        {head + R"("crop": {"z": [0, 1], "y": [3, 3], "x": [0, 1]}})", "in 'crop': 'y'"},
        {head + R"("crop": {"z": [0, 1], "y": [0, 1], "x": [0, 1e30]}})", "in 'crop': 'x'"},
        {head + R"("display": 1})", "in 'display'"},
        {head + R"("display": {}, "display": {}})", "given twice"},
        {head + R"("pipeline": {"format": "voxkiln-pipeline", "version": 1, "steps": [{"op": "gausian"}]}})",
         "in 'pipeline': step 1"},
        {head, "not valid JSON"}};
    for (const auto& [text, expected] : cases) {
        EXPECT_NE(complaintAbout(text).find(expected), std::string::npos) << complaintAbout(text);
    }
}

TEST(Presets, BindToAnyStackOrAskForItsVoxelSize) {
    const Registry registry = Registry::builtIn();
    for (const Preset& preset : presets()) {
        EXPECT_EQ(findPreset(preset.name), &preset);
        for (const Spacing& spacing :
             {Spacing{}, Spacing{std::nullopt, 0.2, 0.2}, Spacing{7, 0.2, 0.2}, Spacing{0.1, 0.3, 0.3}}) {
            for (const std::int64_t planes : {1, 6}) {
                const auto info =
                    VolumeInfo::of({.t = 3, .c = 2, .space = {planes, 9, 11}}, DType::UInt8, spacing);
                try {
                    const Graph graph(registry, presetPipeline(registry, preset, info),
                                      std::make_shared<MemorySource>(randomVolume(info)));
                    // The shape of nuclei depends on the step in z.
                    const bool lacksDepth = preset.name.ends_with("nuclei") && !spacing[kZ] && planes > 1;
                    const auto isUnexpected = [](const std::string& notice) {
                        return notice.find("too coarsely for its optics") == std::string::npos;
                    };
                    EXPECT_EQ(std::ranges::count_if(graph.notices(), isUnexpected), lacksDepth ? 1 : 0)
                        << preset.name;
                } catch (const StepError& error) {
                    // Optics cannot do without lengths.
                    EXPECT_TRUE(!spacing[kZ] && error.problem().remedy == Remedy::SetVoxelSize)
                        << error.what();
                }
            }
        }
    }
    EXPECT_EQ(findPreset("smooth.json"), nullptr);
}

TEST(Presets, ReachEquallyFarAlongAllAxes) {
    const Registry registry = Registry::builtIn();
    const auto smoothing = [&](const Spacing& spacing) {
        const auto info = VolumeInfo::of({.space = {9, 9, 9}}, DType::UInt8, spacing);
        const Pipeline pipeline = presetPipeline(registry, *findPreset("smooth"), info);
        return formatStep(pipeline.steps[0]) + "; " + formatStep(pipeline.steps[1]);
    };
    EXPECT_EQ(smoothing({}), "median size=3; gaussian sigma=1");
    EXPECT_EQ(smoothing({0.3, 0.3, 0.3}), "median size=3; gaussian sigma=1");
    EXPECT_EQ(smoothing({2, 0.5, 0.5}), "median size=1,3,3; gaussian sigma=0.25,1,1");
}

}  // namespace
}  // namespace voxkiln
