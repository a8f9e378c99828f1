#include "core/ops/classify/classify.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/classify/teaching.h"
#include "core/ops/declare.h"
#include "core/ops/markings/marking.h"

namespace voxkiln {
namespace {

constexpr std::array<MarkingKind, Forest::kMostClasses + 1> kStrokeWords{{{"erase"},
                                                                          {"class1"},
                                                                          {"class2"},
                                                                          {"class3"},
                                                                          {"class4"},
                                                                          {"class5"},
                                                                          {"class6"},
                                                                          {"class7"},
                                                                          {"class8"},
                                                                          {"class9"},
                                                                          {"class10"},
                                                                          {"class11"},
                                                                          {"class12"},
                                                                          {"class13"},
                                                                          {"class14"},
                                                                          {"class15"},
                                                                          {"class16"}}};

struct Classifier {
    ClassifierModel model;
    VolumeInfo stack;
    Features features;

    std::int64_t featureCount() const { return stack.shape.c * features.count(); }

    DeviceArray classify(Context& context, const Tile& tile, VoteReading reading, std::int64_t chosen) const {
        const FeatureArrays arrays(context, tile.box, featureCount());
        for (std::int64_t channel = 0; channel < stack.shape.c; ++channel) {
            features.compute(context, tile.inputs[channel], {stack.recorded, {tile.frame.t, channel}}, arrays,
                             channel * features.count());
        }
        return askForest(context, model.forest, arrays, {reading, chosen, stack.shape.c}, tile.output());
    }

    /// With a channel for each of `chosen`.
    VolumeInfo resultOf(VoteReading reading, const std::vector<std::int64_t>& chosen) const {
        VolumeInfo result = stack.withChannels(std::vector<std::int64_t>(chosen.size()));
        result.dtype = reading <= VoteReading::Mask ? DType::UInt8 : DType::Float32;
        result.content = reading == VoteReading::Classes ? Content::Labels
                         : reading == VoteReading::Mask  ? Content::Mask
                                                         : Content::Intensity;
        result.optics = Optics();
        result.channelColours.clear();
        result.channelNames.clear();
        for (const std::int64_t each :
             reading == VoteReading::Probability ? chosen : std::vector<std::int64_t>()) {
            const std::string& name = model.classes[each];
            result.channelNames.push_back(name.empty() ? "Class " + std::to_string(model.forest.labels[each])
                                                       : name);
        }
        return result;
    }
};

TiledTask classifyingTask(const std::shared_ptr<const Classifier>& classifier, VoteReading reading,
                          const std::vector<std::int64_t>& chosen = {0}) {
    TiledTask task{{classifier->resultOf(reading, chosen), Precision::Float32}};
    task.mixesChannels = true;
    task.readings = [channels = classifier->stack.shape.c](Frame frame) {
        std::vector<Reading> all(channels);
        std::ranges::generate(all, [&, channel = 0]() mutable { return Reading{0, {frame.t, channel++}}; });
        return all;
    };
    task.inputBox = [classifier](std::size_t, const Box3& box) { return classifier->features.inputBox(box); };
    task.scratch = [classifier](const Box3& box) {
        Scratch sizes = classifier->features.scratch(box);
        sizes.push_back(FeatureArrays::bytesFor(box, classifier->featureCount()));
        return sizes;
    };
    task.run = [classifier, reading, chosen](Context& context, const Tile& tile) {
        return classifier->classify(context, tile, reading, chosen[tile.frame.c]);
    };
    clearOutsideRecorded(task);
    return task;
}

/// Places among the labels.
std::vector<std::int64_t> chosenClasses(const Arguments& arguments, VoteReading reading,
                                        const std::vector<std::int32_t>& labels) {
    if (reading == VoteReading::Classes || reading == VoteReading::Uncertainty) {
        if (arguments.has("keep")) {
            arguments.tell("keep= has an effect only on a mask or a probability.");
        }
        return {0};
    }
    std::vector<std::int64_t> chosen;
    std::vector<std::string> known;
    for (std::int64_t each = 0; each < std::ssize(labels); ++each) {
        known.push_back(std::to_string(labels[each]));
        if (arguments.has("keep") ? labels[each] == arguments.number("keep")
                                  : reading == VoteReading::Probability || each == 0) {
            chosen.push_back(each);
        }
    }
    if (chosen.empty()) {
        throw UsageError("class " + formatNumber(arguments.number("keep")) +
                         " has not been marked; there are " + join(known, ", "));
    }
    return chosen;
}

Task prepareClassify(const Arguments& arguments) {
    const VolumeInfo& stack = arguments.wholeInput();
    ClassifierModel model = ClassifierModel::fromRows(arguments.found().table());
    const Features features = featuresFor(model, stack);
    if (model.dtype != dtypeName(stack.dtype)) {
        arguments.tell("the model was trained on " + quote(model.dtype) + " voxels, and these are " +
                       dtypeName(stack.dtype) + "; it is right only if they are as bright.");
    }
    if (!model.isPhysical && stack.spacing[kX] && arguments.has("model")) {
        arguments.tell(
            "the model was trained without a voxel size, so it is right only if that was the same.");
    }
    const auto reading = arguments.choice<VoteReading>("result");
    const std::vector<std::int64_t> chosen = chosenClasses(arguments, reading, model.forest.labels);
    const auto classifier = std::make_shared<const Classifier>(Classifier{std::move(model), stack, features});
    TiledTask task = classifyingTask(classifier, reading, chosen);
    task.result.dtype = arguments.resultType(task.result.dtype);
    task.overlay = {std::make_shared<const Task>(classifyingTask(classifier, VoteReading::Classes)),
                    std::make_shared<const Task>(classifyingTask(classifier, VoteReading::Uncertainty))};
    return task;
}

Parameter countToTrain(const std::string& name, const std::string& label, const std::string& help,
                       std::int64_t usual, std::int64_t most) {
    const Interval range{1, static_cast<double>(most)};
    return {.name = name,
            .label = label,
            .help = help,
            .defaultValue = std::to_string(usual),
            .limits = range,
            .slider = range,
            .advanced = true,
            .onlyWith = "model=",
            .isWhole = true};
}

std::vector<Parameter> trainingParameters() {
    Parameter sigma = proportional(sigmaParameter("The width of the finest blur that it looks at."));
    sigma.label = "Finest scale";
    sigma.slider = {0.5, 6};
    Parameter seed = seedParameter();
    seed.help = "The same seed gives the same forest.";
    seed.advanced = sigma.advanced = true;
    seed.onlyWith = sigma.onlyWith = "model=";
    return {
        sigma,
        countToTrain("scales", "Scales", "How many blurs it looks at, each twice as wide as the one before.",
                     4, Features::kMostScales),
        {.name = "texture",
         .label = "Texture",
         .help =
             "Also looks at the structure tensor, which tells rough from smooth and takes most of the time.",
         .kind = ParameterKind::Flag,
         .defaultValue = "true",
         .advanced = true,
         .onlyWith = "model="},
        countToTrain("trees", "Trees", "More give smoother probabilities, and take longer.", 50,
                     Forest::kMostTrees),
        countToTrain("depth", "Depth", "How many questions a tree may ask about a voxel.", 12,
                     Forest::kDeepest),
        seed};
}

double sideOfEdge(double /*z*/, double /*y*/, double x) {
    return x < 96 ? 1 : x > 103 ? 2 : std::nan("");
}

}  // namespace

std::string wordOfClass(int label) {
    return std::string(kStrokeWords.at(label).word);
}

int classOfWord(const std::string& word) {
    return static_cast<int>(
        (std::ranges::find(kStrokeWords, word, &MarkingKind::word) - kStrokeWords.begin()) %
        std::ssize(kStrokeWords));
}

Operation classifyOperation() {
    std::vector<Parameter> parameters{
        {.name = "strokes",
         .label = "Strokes",
         .help = "What has been painted in the app, such as 'class1 radius=2 plane=z 9,20,20 9,20,31; class2 "
                 "9,5,5'.",
         .kind = ParameterKind::Text,
         .check = [](const Value& text) { parseMarkings(formatValue(text), kStrokeWords); },
         .holdsMarkings = true},
        {.name = "names",
         .label = "Class names",
         .help = "The names of classes 1, 2 and so on, with commas between them.",
         .kind = ParameterKind::Text},
        {.name = "result",
         .label = "Result",
         .help = "Each voxel's class, a mask of one class, the probability of one or of each, or the "
                 "uncertainty from 0 to 1.",
         .kind = ParameterKind::Choice,
         .defaultValue = "classes",
         .choices = {"classes", "mask", "probability", "uncertainty"}},
        {.name = "keep",
         .label = "Class to keep",
         .help = "The class that a mask or a probability shows. Without it, a mask shows the first class, "
                 "and there is a probability for each.",
         .limits = {1, 255},
         .slider = {1, 4},
         .advanced = true,
         .isWhole = true},
        {.name = "model",
         .label = "Saved model",
         .help = "A .vkmodel file, which is used in place of any strokes.",
         .kind = ParameterKind::Input,
         .takes = ResultKind::Model},
        {.name = "marks",
         .label = "Marks",
         .help = "A stack to learn from in place of strokes: 0 where nothing is marked, and else the class.",
         .kind = ParameterKind::Input,
         .advanced = true,
         .isPaired = true}};
    std::ranges::move(trainingParameters(), std::back_inserter(parameters));
    parameters.push_back(
        {.name = "table",
         .label = "Table",
         .help =
             "With model, the result is not a stack but the trained model, to be saved as a .vkmodel file.",
         .kind = ParameterKind::Choice,
         .defaultValue = "none",
         .choices = {"none", "model"},
         .advanced = true});
    parameters.push_back(madeForParameter());
    return {
        .name = "classify",
        .label = "Classify pixels",
        .family = "Segment",
        .help = "Learns from a few strokes that you paint which voxels are what, where no threshold works.",
        .parameters = parameters,
        .prepare = prepareClassify,
        .knownAnswer = {"strokes='class1 5,10,80 5,10,99; class2 5,10,100 5,10,119' scales=2 trees=15",
                        known::edge, sideOfEdge},
        .find = findModel};
}

}  // namespace voxkiln
