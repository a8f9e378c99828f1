// Steps as text, pipeline files, and binding them to a stack. None of this needs a device.

#include <filesystem>

#include "core/base/files.h"
#include "core/pipeline/pipeline_json.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

std::string canonical(const std::string& text) {
    return formatStep(parseStep(registry(), text));
}

std::string document(const std::string& steps) {
    return R"({"format": "voxkiln-pipeline", "version": 1, "steps": [)" + steps + "]}";
}

TEST(StepText, ReadsWhatPeopleType) {
    for (const char* typed :
         {"gaussian sigma=0.3um", "  Gaussian   SIGMA = .3 um ", "gaussian sigma=0.3µm",
          "gaussian\tsigma=300nm", "gaussian\u00a0sigma='0.3 μm'", "gaussian sigma=3e-1UM\r\n"}) {
        EXPECT_EQ(canonical(typed), "gaussian sigma=0.3um") << typed;
    }
    EXPECT_EQ(canonical("median size=(1, 3, 3.0) mode=Wrap"), "median mode=wrap size=1,3,3");
    EXPECT_EQ(canonical("gaussian sigma=1,0.5,0.5um"), "gaussian sigma=1um,0.5um,0.5um");
    EXPECT_EQ(canonical("gaussian sigma=1px,2px,0.5um sigma@01=2"), "gaussian sigma=1px,2px,0.5um sigma@1=2");
    EXPECT_EQ(parseStep(registry(), R"(subtract other="C:\my data\it's.tif")").settings.at("other"),
              R"(C:\my data\it's.tif)");
    EXPECT_EQ(canonical("subtract id=größe other='a b.tif'"), "subtract id=größe other=\"a b.tif\"");
}

TEST(StepText, NamesWhatIsWrong) {
    const std::vector<std::pair<std::string, std::string>> faults{
        {"", "empty"},
        {"gausian", "did you mean 'gaussian'"},
        {"gaussian sigm=1", "did you mean 'sigma'"},
        {"gaussian 2", "expected key=value"},
        {"gaussian sigma=", "missing"},
        {"gaussian sigma=-1", "sigma=-1: out of range"},
        {"gaussian sigma=-1um", "negative"},
        {"gaussian sigma=nan", "finite"},
        {"gaussian sigma=1,5", "point for decimals"},
        {"gaussian truncate=1,5", "point for decimals"},
        {"gaussian sigma=1 sigma=2", "twice"},
        {"gaussian sigma@1=1 sigma@01=2", "twice"},
        {"gaussian sigma@red=1", "channel number"},
        {"gaussian dtype@1=uint8", "cannot differ"},
        {"gaussian mode=reflekt", "did you mean 'reflect'"},
        {"gaussian id=a.tif", "cannot be used"},
        {"gaussian id=source", "cannot be used"},
        {"median size=0", "out of range"},
        {"median size=2.5", "whole number"},
        {"zoom factor=2um", "no unit"},
        {"zoom antialias=maybe", "true or false"},
        {"subtract", "other= is missing"},
        {"subtract other=inf", "finite"},
        {"subtract other='a.tif", "not closed"},
        {"threshold value=3 method=otsu", "not both"}};
    for (const auto& fault : faults) {
        EXPECT_TRUE(failsWith<UsageError>(fault.second, [&] { parseStep(registry(), fault.first); }))
            << fault.first;
    }
}

TEST(Declarations, HaveHelpAndDefaultsThatTheyAccept) {
    for (const Operation& operation : registry().operations()) {
        EXPECT_FALSE(operation.label.empty() || operation.family.empty() || operation.help.empty());
        for (const Parameter& parameter : operation.parameters) {
            SCOPED_TRACE(operation.name + " " + parameter.name);
            EXPECT_FALSE(parameter.label.empty() || parameter.help.empty());
            if (!parameter.defaultValue.empty()) {
                EXPECT_EQ(formatValue(parseValue(parameter, parameter.defaultValue)), parameter.defaultValue);
            }
        }
    }
}

TEST(PipelineFile, Version1OpensWhole) {
    const Pipeline pipeline = pipelineFromJson(registry(), document(R"(
        {"op": "gaussian", "id": "bg", "params": {"sigma": [0, 2.5, 2.5], "sigma@1": "0.4um", "channels": [0, 1]}},
        {"op": "zoom", "enabled": false, "params": {"antialias": false}},  // a comment
        {"op": "subtract", "input": "source", "params": {"other": "bg"}},
        {"op": "statistics"})"));
    Pipeline expected = pipelineOf({"gaussian id=bg sigma=0,2.5,2.5 sigma@1=0.4um channels=0,1",
                                    "zoom antialias=false", "subtract input=source other=bg", "statistics"});
    expected.steps[1].enabled = false;
    EXPECT_TRUE(pipeline == expected);
    EXPECT_TRUE(pipelineFromJson(registry(), pipelineToJson(registry(), expected)) == expected);
}

TEST(PipelineFile, KeepsAnUnfinishedStepThatIsDisabled) {
    const Pipeline pipeline{{{.operation = "convolve", .enabled = false},
                             {.operation = "median", .enabled = false, .settings = {{"size", "0"}}}}};
    EXPECT_TRUE(pipelineFromJson(registry(), pipelineToJson(registry(), pipeline)) == pipeline);
}

TEST(PipelineFile, NamesWhatIsWrong) {
    const std::vector<std::pair<std::string, std::string>> faults{
        {"", "not valid JSON"},
        {"[1]", "not a pipeline"},
        {std::string(100'000, '['), "nested too deeply"},
        {R"({"format": "voxkiln-pipeline", "steps": []})", "version"},
        {R"({"format": "voxkiln-pipeline", "version": 3, "novelty": 1})", "newer"},
        {document(R"({"op": "mean"}, {"op": "blur"})"), "step 2: unknown operation"},
        {document(R"({"op": "mean", "parms": {}})"), "did you mean 'params'"},
        {document(R"({"op": "mean", "params": {"size": null}})"), "must be a number"},
        {document(R"({"op": "mean", "params": {"size": 3, "size": 5}})"), "twice"},
        {document(R"({"op": "mean", "params": {"size": 1e999}})"), "not valid JSON"},
        {document(R"({"op": 3})"), "must be a text"}};
    for (const auto& fault : faults) {
        EXPECT_TRUE(failsWith<UsageError>(fault.second, [&] { pipelineFromJson(registry(), fault.first); }))
            << fault.second;
    }
}

TEST(PipelineFile, FindsItsFilesAfterTheFolderHasMoved) {
    namespace fs = std::filesystem;
    const fs::path root = fs::weakly_canonical(TemporaryFile(fs::temp_directory_path()).path());
    fs::create_directories(root / "before");
    const Step step{.operation = "subtract",
                    .settings = {{"other", pathToUtf8(root / "before") + "/dark \"µ\".tif"}}};
    savePipeline(registry(), {{step}}, root / "before" / "steps.json");
    fs::rename(root / "before", root / "after");
    const Pipeline loaded = loadPipeline(registry(), root / "after" / "steps.json");
    fs::remove_all(root);
    EXPECT_EQ(pathFromUtf8(loaded.steps.at(0).settings.at("other")),
              root / "after" / pathFromUtf8("dark \"µ\".tif"));
}

class Binding : public ::testing::Test {
protected:
    Volume stack_ = randomVolume({1, 2, {4, 10, 20}}, DType::UInt16, {std::nullopt, 0.5, 0.25});
};

TEST_F(Binding, NamesTheStepThatCannotRun) {
    const std::vector<std::pair<std::vector<std::string>, std::string>> faults{
        {{"mean", "gaussian sigma=1um"}, "step 2 (gaussian): sigma=1um: the voxel size along z is unknown"},
        {{"gaussian sigma=0,0,2000um"}, "8000 voxels along x"},
        {{"mean id=a", "mean id=a"}, "already has the id 'a'"},
        {{"mean input=later", "mean id=later"}, "no earlier step has the id 'later'"},
        {{"statistics id=table", "mean input=table"}, "is a table"},
        {{"mean channels=2"}, "no channel 2"},
        {{"mean size@2=3"}, "no channel 2"},
        {{"zoom channels=0"}, "changes the shape"},
        {{"zoom factor@1=3"}, "different shapes"},
        {{"zoom factor=0.1"}, "no voxel along z"},
        {{"zoom", "subtract other=source"}, "another voxel size"},
        {{"zoom", "subtract other=source align=index"}, "does not fit"},
        {{"median size=65"}, "262144"},
        {{"median mode=constant cval=-1"}, "uint16 voxels can hold"},
        {{"maximum mode=constant cval=0.5"}, "uint16 voxels can hold"}};
    for (const auto& fault : faults) {
        EXPECT_TRUE(failsWith<StepError>(fault.second, [&] { graphOf(stack_, fault.first); }))
            << fault.second;
    }
}

TEST_F(Binding, ZoomKeepsTheSpecimenInPlace) {
    const VolumeInfo info = graphOf(stack_, {"zoom factor=1,2,0.5"}).result().info;
    EXPECT_EQ(info.shape.space, (Index3{4, 20, 10}));
    EXPECT_EQ(info.spacing, (Spacing{std::nullopt, 0.25, 0.5}));
    EXPECT_EQ(info.placement.apply({-0.5, -0.5, -0.5}), stack_.info().placement.apply({-0.5, -0.5, -0.5}));
    EXPECT_EQ(info.placement.apply({3.5, 19.5, 9.5}), stack_.info().placement.apply({3.5, 9.5, 19.5}));
}

TEST_F(Binding, TellsOfWhatHasNoEffect) {
    EXPECT_EQ(graphOf(stack_, {"mean", "gaussian input=source cval=3"}).notices(),
              (std::vector<std::string>{"In step 2 (gaussian), cval= has no effect without mode=constant.",
                                        "The result does not use step 1 (mean)."}));
    const Volume doubles = rowOf(DType::Float64, {1, 2});
    EXPECT_EQ(graphOf(doubles, {"gaussian"}).notices().size(), 1U);
    EXPECT_TRUE(graphOf(doubles, {"median"}).notices().empty());
}

TEST_F(Binding, ADisabledStepPassesItsInputOn) {
    Pipeline pipeline = pipelineOf({"mean", "zoom id=big", "median input=big"});
    pipeline.steps[1].enabled = false;
    const Graph graph(registry(), pipeline, std::make_shared<MemorySource>(stack_));
    EXPECT_EQ(graph.result().channels[0].inputs[0].get(), &graph.step(0));
}

TEST_F(Binding, AResultTypeIsFusedUnlessTheStepHasItsOwn) {
    EXPECT_TRUE(withResultType(registry(), pipelineOf({"mean"}), DType::UInt8) ==
                pipelineOf({"mean dtype=uint8"}));
    EXPECT_TRUE(withResultType(registry(), pipelineOf({"mean dtype=int8"}), DType::Float32) ==
                pipelineOf({"mean dtype=int8", "convert dtype=float32"}));
}

}  // namespace
}  // namespace voxkiln::testing
