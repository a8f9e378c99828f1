#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/pipeline/graph.h"
#include "core/pipeline/pipeline_json.h"
#include "core/session/preferences.h"
#include "core/session/project.h"
#include "core/volume/memory_source.h"
#include "tests/io/support.h"

// The files in tests/fixtures are never edited: every later version must open them.

namespace voxkiln {
namespace {

std::string fixtureText(const std::string& name) {
    return readTextFile(pathFromUtf8(VOXKILN_FIXTURES) / name, 1 << 20);
}

std::string withAllReplaced(std::string text, const std::string& from, const std::string& to) {
    std::size_t at = text.find(from);
    EXPECT_NE(at, std::string::npos) << from;
    for (; at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::string asUtf16(const std::string& text, bool bigEndian) {
    std::string bytes;
    for (const char16_t unit : u"\uFEFF" + pathFromUtf8(text).u16string()) {
        bytes +=
            {static_cast<char>(unit >> (bigEndian ? 8 : 0)), static_cast<char>(unit >> (bigEndian ? 0 : 8))};
    }
    return bytes;
}

/// The text as it is, and as editors leave it.
std::vector<std::string> encodingsOf(const std::string& text) {
    const std::string windows = withAllReplaced(text, "\n", "\r\n");
    return {text,
            "\xEF\xBB\xBF" + windows,
            withAllReplaced(text, "\n", "\r"),
            asUtf16(windows, false),
            asUtf16(windows, true),
            withAllReplaced(text, "öß", "\xF6\xDF")};
}

/// Those, and a pipeline or project as people type it.
std::vector<std::string> waysToSave(const std::string& text) {
    std::string typed = text;
    for (const auto& [from, to] :
         std::vector<std::pair<std::string, std::string>>{{"\"format\"", "\"Format\""},
                                                          {"\"voxkiln-p", "\" Voxkiln-P"},
                                                          {"\"version\": 1", "\"VERSION\": \"1\""},
                                                          {"\"params\"", "\" Params \""},
                                                          {"\"subtract\"", "\"Subtract \""},
                                                          {"\"other\"", "\"Other\""},
                                                          {"\"step", "\"STEP"},
                                                          {"\"enabled\": false", "\"enabled\": \"False\""},
                                                          {"\n", " \t// a note\n\n"}}) {
        typed = withAllReplaced(typed, from, to);
    }
    std::vector<std::string> ways = encodingsOf(text);
    ways.push_back("\n\n" + typed);
    return ways;
}

class SavedFiles : public FolderTest {
protected:
    std::filesystem::path at(const std::string& name) const {
        return std::filesystem::canonical(folder()) / pathFromUtf8(name);
    }

    std::filesystem::path saved(const std::string& text) const {
        writeFileAtomically(at("saved"), text);
        return at("saved");
    }

    std::string complaintAbout(const std::string& text) const {
        try {
            loadPipeline(registry, saved(text));
        } catch (const Error& error) {
            return error.what();
        }
        return "none";
    }

    const Registry registry = Registry::builtIn();
};

TEST_F(SavedFiles, APipelineOfVersion1OpensWholeHoweverItWasSaved) {
    const std::vector<Step> expected{
        {"subtract",
         "corrected",
         "",
         true,
         {{"other", withForwardSlashes(at("dark/Größe.tif"))}, {"dtype", "float32"}}},
        {"gaussian",
         "background",
         "",
         true,
         {{"sigma", "4um"}, {"sigma@1", "0,2.5,2.5"}, {"mode", "nearest"}}},
        {"subtract", "", "corrected", true, {{"other", "background"}, {"channels", "0,1"}}},
        {"zoom", "", "", false, {{"factor", "0.5"}, {"antialias", "false"}}},
        {"affine", "", "", true, {{"matrix", "1,0,0,0,0,1,0.25,0,0,0,1,-1.5"}}},
        {"threshold", "", "", true, {{"method", "otsu"}}},
        {"label", "", "", true, {}},
        {"measure", "", "step7", true, {{"intensity", "source"}}}};
    for (const std::string& text : waysToSave(fixtureText("v1.pipeline.json"))) {
        EXPECT_TRUE(loadPipeline(registry, saved(text)).steps == expected) << text;
    }
    auto stack = std::make_shared<MemorySource>(
        randomVolume(VolumeInfo::of({.c = 2, .space = {4, 5, 6}}, DType::UInt16, {2.0, 1.0, 1.0})));
    const Graph graph(registry, {expected}, stack, [&](const std::string&) { return stack; });
    EXPECT_EQ(graph.result().kind, ResultKind::Table);
}

TEST_F(SavedFiles, APipelineOfVersion2OpensWhole) {
    const std::vector<Step> expected{
        {"make_transform", "offset", "", true, {{"shift", "0,0.5,1"}, {"channels", "1"}}},
        {"apply_transform", "", "", true, {{"transform", "offset"}}},
        {"wiener", "", "", true, {{"na", "1.2"}}},
        {"select_channels", "", "", true, {{"keep", "1,0"}}},
        {"select_objects",
         "",
         "",
         true,
         {{"table", withForwardSlashes(at("objects.csv"))}, {"where", "mean > 100"}}}};
    EXPECT_TRUE(loadPipeline(registry, saved(fixtureText("v2.pipeline.json"))).steps == expected);
}

TEST_F(SavedFiles, WhatVersion1LeftToTheDefaultsStaysSo) {
    const std::string text =
        withAllReplaced(fixtureText("v2.pipeline.json"), R"("version": 2)", R"("version": 1)");
    const std::map<std::string, std::string> expected{{"na", "1.2"},
                                                      {"model", "widefield"},
                                                      {"immersion_index", "1.515"},
                                                      {"wavelength", "0.52"},
                                                      {"weight", "0.01"}};
    const Pipeline upgraded = loadPipeline(registry, saved(text));
    EXPECT_EQ(upgraded.steps.at(2).settings, expected);
    EXPECT_EQ(pipelineFromJson(registry, pipelineToJson(registry, upgraded)).steps.at(2).settings, expected);
}

TEST_F(SavedFiles, AProjectOfVersion2OpensWhole) {
    const Project project = loadProject(registry, saved(fixtureText("v2.voxkiln")));
    EXPECT_EQ(project.stack.file, at("pages.tif"));
    EXPECT_EQ(project.stack.options.pages, "Z=5,C=2");
    EXPECT_EQ(project.stack.options.properties,
              (Properties{{"interval", "2min"}, {"emission@1", "610nm"}, {"na", "1.4"}}));
    EXPECT_TRUE(project.pipeline.steps == (std::vector<Step>{{"wiener", "sharp"}}));
}

TEST_F(SavedFiles, AProjectOfVersion1OpensWholeHoweverItWasSaved) {
    const std::vector<Step> expected{
        {"median", "step1", "", true, {{"size", "1,3,3"}}},
        {"subtract", "step2", "", false, {{"other", withForwardSlashes(at("dark.tif"))}}}};
    const std::string fixture = fixtureText("v1.voxkiln");
    std::string display = fixture.substr(fixture.find("{\n    \"attenuation\""));
    std::erase_if(display, [](char letter) { return letter == ' ' || letter == '\n'; });
    display.pop_back();
    for (const std::string& text : waysToSave(fixture)) {
        const Project project = loadProject(registry, saved(text));
        EXPECT_EQ(project.stack.file, at("raw/Größe.czi"));
        EXPECT_EQ(project.stack.options.series, 2);
        EXPECT_EQ(project.stack.options.axes, "ZCYX");
        EXPECT_EQ(project.stack.options.spacing, (Spacing{std::nullopt, 0.25, 0.125}));
        EXPECT_TRUE(project.pipeline.steps == expected);
        EXPECT_EQ(project.crop, Box3::at({1, 2, 3}, {4, 32, 64}));
        EXPECT_EQ(project.displayJson, display);
    }
}

TEST_F(SavedFiles, PreferencesOfVersion1OpenWholeHoweverTheyWereSaved) {
    const Preferences expected{.device = "Größe|GPU|0",
                               .compute = {Storage::Image, FftLibrary::ClFft, std::uint64_t{4} << 30, 40},
                               .theme = Theme::Light,
                               .wheelZooms = true,
                               .moreDevices = {"Größe|GPU|1"}};
    for (const std::string& text : encodingsOf(fixtureText("v1.preferences.json"))) {
        EXPECT_TRUE(loadPreferences(saved(text)) == expected) << text;
    }
}

TEST_F(SavedFiles, AProjectCannotAllowItselfFilesOutsideTheFolder) {
    saveProject(registry, {{StackReference::Kind::File, at("a.tif"), {.reach = Reach::Anywhere}}},
                at("saved"));
    EXPECT_EQ(loadProject(registry, at("saved")).stack.options.reach, Reach::OwnFolder);
}

TEST_F(SavedFiles, PairsInBracketsAreNoDecimalCommas) {
    const auto rings = [&](const std::string& text) {
        return checkedStep(
            registry, {.operation = "beam_propagation", .settings = {{"beam", "bessel"}, {"rings", text}}});
    };
    EXPECT_TRUE(rings("[[0,1], [1,2]]") == rings("0,1,1,2"));
}

TEST_F(SavedFiles, ASlipIsNamed) {
    const std::vector<std::array<std::string, 3>> slips{
        {"0.5,", "0,5,", "line 8, after 'factor', '0,5' has a decimal comma"},
        {"0.5,", "\"0,5\",", "none"},  // the step is switched off, and kept as it was typed
        {"\"4um\"", "\"4,5um\"", "sigma=4,5um: expected one number, or three for z,y,x, with a point"},
        {"2.5, 2.5", "2,5, 2,5", "with a point for decimals"},
        {"2.5, 2.5", "2,05", "'2,05' has a decimal comma"},
        {"[1, 0, 0, 0, 0, 1, 0.25, 0, 0, 0, 1, -1.5]", "\"1 0 0 0 0 1 0,25 0 0 0 1\"",
         "use a point for decimals"},
        {"\"otsu\"}", "\"otsu\",}", "line 10, after 'method', remove the comma before '}'"},
        {"\"otsu\"", "“otsu”", "straight double quotes"},
        {"dark/", "C:\\dark\\", "single backslash"},
        {"\"format\"", "\"fromat\"", "unknown field 'fromat'; did you mean 'format'?"},
        {"\"version\"", "\"verison\"", "unknown field 'verison'; did you mean 'version'?"},
        {"\"mode\"", "\"mdoe\"", "step 2: unknown key 'mdoe'"},
        {"\"mode\"", "\"Sigma \"", "'Sigma ' is given twice"},
        {"\"version\": 1", "\"version\": 2.5", "version 2.5 is from a newer Voxkiln"},
        {"\"version\": 1", "\"version\": \"3\", \"layers\": 3", "version 3 is from a newer Voxkiln"}};
    for (const auto& [right, wrong, words] : slips) {
        const std::string complaint =
            complaintAbout(withAllReplaced(fixtureText("v1.pipeline.json"), right, wrong));
        EXPECT_NE(complaint.find(words), std::string::npos) << complaint;
    }
}

TEST_F(SavedFiles, EachLimitIsWhereTheManualSays) {
    const auto pipelineOf = [](const std::string& step, std::size_t count) {
        return R"({"format": "voxkiln-pipeline", "version": 1, "steps": [)" +
               join(std::vector(count, step), ",") + "]}";
    };
    const auto formula = [&](const std::string& text) {
        return pipelineOf(R"({"op": "expression", "params": {"formula": ")" + text + "\"}}", 1);
    };
    const auto nested = [](std::size_t depth) {
        return std::string(depth, '(') + "1" + std::string(depth, ')');
    };
    const std::string mean = R"({"op": "mean"})";
    const std::string empty = pipelineOf("", 0);
    const std::vector<std::array<std::string, 3>> limits{
        {pipelineOf(mean, 1000), pipelineOf(mean, 1001), "at most 1000"},
        {empty + std::string((4 << 20) - empty.size(), ' '), empty + std::string(4 << 20, ' '), "4 MiB"},
        {formula("1." + std::string(4094, '0')), formula("1." + std::string(4095, '0')), "4096"},
        {formula(nested(64)), formula(nested(65)), "64 deep"},
        // Reading this once took a time that grew with the square of its length.
        {empty, pipelineOf("{}", 300'000), "at most 1000"}};
    for (const auto& [within, beyond, words] : limits) {
        EXPECT_EQ(complaintAbout(within), "none");
        EXPECT_NE(complaintAbout(beyond).find(words), std::string::npos) << complaintAbout(beyond);
    }
}

TEST_F(SavedFiles, EveryWindowAndLengthHasALimit) {
    for (const Operation& operation : registry.operations()) {
        for (const Parameter& parameter : operation.parameters) {
            if (parameter.kind == ParameterKind::Sizes || parameter.kind == ParameterKind::Lengths) {
                EXPECT_THROW(parseValue(parameter, "1e10"), UsageError)
                    << operation.name << " " << parameter.name;
                EXPECT_THROW(parseValue(parameter, "-1e10"), UsageError)
                    << operation.name << " " << parameter.name;
            }
        }
    }
}

}  // namespace
}  // namespace voxkiln
