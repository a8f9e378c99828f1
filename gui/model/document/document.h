#pragma once

#include <QObject>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "core/device/device_info.h"
#include "core/pipeline/graph.h"
#include "core/session/project.h"
#include "gui/model/support/worker.h"

namespace voxkiln {

/// Why the pipeline cannot run.
struct StepProblem {
    std::size_t step = 0;
    std::string cause;

    /// For a file or for the user, so that nothing has gone wrong.
    bool isWaiting() const { return cause.starts_with("waiting for "); }
};

enum class SourceChange {
    OtherStack,
    Axes,         ///< the same planes in other places
    Description,  ///< the same voxels in the same places
};

/// Null for no stack. Throws Error.
std::shared_ptr<const Source> openReferenced(const StackReference& stack);
std::string nameOfStack(const StackReference& stack);

/// The open stack, its crop and the pipeline. The pipeline stays when another stack is opened.
class Document : public QObject {
    Q_OBJECT

public:
    explicit Document(const Registry& registry);

    // These return at once. If they fail, all stays as it was.
    void open(const std::filesystem::path& path, const OpenOptions& options = {});
    /// Another stack of the same file. What the user has allowed stays so.
    void openSeries(int series);
    /// The same stack, with the corrections of `options` in place of the present ones.
    void correct(const OpenOptions& options);
    /// As correct, but not as an edit: for undo and redo.
    void restoreCorrections(const OpenOptions& options);
    void openSample();
    /// Takes the project's stack, steps and crop together, and then calls `onOpened`.
    void openProject(const Project& project, std::function<void()> onOpened);
    /// After consentNeeded: opens that stack or project again, and allows what was refused.
    void openWithConsent();
    /// A blank stack, with this step in place of all others.
    void startWith(const Operation& generator);
    /// For a stack that is at hand. `path` is empty if it has no file.
    void setSource(std::shared_ptr<const Source> source, std::string name, std::filesystem::path path = {});
    bool isOpening() const { return opener_.busy(); }
    bool isOpeningStepFile() const { return stepFileOpener_.busy() || tileOpener_.busy(); }

    /// Null until a stack is open.
    const std::shared_ptr<const Source>& source() const { return source_; }
    /// How it differs from the one before.
    SourceChange sourceChange() const { return sourceChange_; }
    const std::string& name() const { return name_; }
    const StackReference& stack() const { return stack_; }
    const std::filesystem::path& path() const { return stack_.file; }
    const OpenOptions& openOptions() const { return stack_.options; }
    /// All that the stack is read from, and the same for the stacks that steps name.
    std::vector<std::filesystem::path> inputFiles() const;

    /// In the source's voxels.
    const Box3& crop() const { return crop_; }
    void setCrop(const Box3& crop);
    /// To the default, which goes on following the device until setCrop is called.
    void resetCrop();
    void suitCropTo(const std::optional<DeviceInfo>& device);
    /// The voxels of `node` that lie in the crop.
    Box3 cropOf(const Node& node) const;

    const Registry& registry() const { return registry_; }
    const Pipeline& pipeline() const { return pipeline_; }
    /// Takes any pipeline; if it cannot run, problem() says why.
    void setPipeline(Pipeline pipeline);
    /// As setPipeline, for steps that need no saving.
    void adoptSavedPipeline(Pipeline pipeline);
    void setStepsSaved(bool saved);
    /// Throws Error.
    void savePipelineFile(const std::filesystem::path& path);
    bool hasUnsavedSteps() const { return !pipeline_.steps.empty() && pipeline_ != savedPipeline_; }

    /// Null without a stack, or while there is a problem.
    std::shared_ptr<const Graph> graph() const { return problem_ ? nullptr : workingSteps_; }
    const std::optional<StepProblem>& problem() const { return problem_; }
    /// What the step at `index` works on, as far as the steps before it tell. Needs a stack.
    const Node& inputOf(std::size_t index) const;
    /// Gives the files that steps name, as far as they are open now. Any thread may use it.
    SourceResolver openStepFiles() const;
    /// The same, for what steps have found so far.
    Finder knownAnswers() const;
    /// What a step has found, with which it is bound anew.
    void takeAnswer(const std::string& key, const Found& found);
    /// Other steps on the same stack and files. Needs a stack, and throws Error.
    std::shared_ptr<const Graph> bind(const Pipeline& pipeline) const;

    /// The step whose result is previewed, unless that is the last. An edit further down ends it.
    const std::optional<std::size_t>& shownStep() const { return shownStep_; }
    void showStep(std::optional<std::size_t> index);
    /// The last of those that is on, if it has this operation. It need not be able to run.
    std::optional<std::size_t> shownStepOf(std::string_view operation) const;
    /// What the preview is of, in workingSteps(). Null if it cannot be computed.
    const Node* shownNode() const;
    /// The steps before the problem. Null without a stack.
    const std::shared_ptr<const Graph>& workingSteps() const { return workingSteps_; }

signals:
    void openingChanged();
    void openFailed(const QString& message);
    /// Follows openFailed if the stack names files outside its folder, or its files skip a number.
    void consentNeeded();
    void sourceChanged();
    /// Follows sourceChanged if the user has corrected the stack.
    void corrected(const voxkiln::OpenOptions& before);
    void cropChanged();
    /// Follows cropChanged if the user made the change.
    void cropEdited(const voxkiln::Box3& before);
    /// The steps, whether they can run, or which is shown.
    void pipelineChanged();
    /// What hasUnsavedSteps() says, though the steps are the same.
    void savedChanged();

private:
    /// A file that a step names. It has neither part while it is being opened.
    struct StepFile {
        std::shared_ptr<const Source> source;
        std::string failure;
    };

    using OnOpened = std::function<void(std::shared_ptr<const Source>, const StackReference&)>;

    void openInBackground(const StackReference& stack, OnOpened onOpened);
    void openStack(const StackReference& stack);
    void openCorrected(const OpenOptions& options, bool byUser);
    void adoptSource(std::shared_ptr<const Source> source, std::string name, StackReference stack);
    void announceSource();
    Box3 cropInside(const Box3& crop) const;
    Box3 suitableCrop() const;
    void moveCrop(const Box3& crop, bool byUser);
    void bindPipeline();
    /// Throws a StepError while the tiles that a step needs are being opened.
    void requireOpenTiles(const Pipeline& steps);
    void finishOpeningTiles();
    std::shared_ptr<const Source> resolve(const std::string& name);

    const Registry& registry_;
    std::shared_ptr<const Source> source_;
    SourceChange sourceChange_ = SourceChange::OtherStack;
    std::string name_;
    StackReference stack_;
    Box3 crop_;
    bool cropIsDefault_ = true;
    std::optional<DeviceInfo> device_;
    std::optional<std::size_t> shownStep_;
    Pipeline pipeline_;
    Pipeline savedPipeline_;
    std::shared_ptr<const Graph> workingSteps_;
    std::optional<StepProblem> problem_;
    std::map<std::string, StepFile> stepFiles_;
    std::string stepFileBeingOpened_;
    std::map<std::string, Found> answers_;  ///< by the key of the inquiry
    enum class TileState { Closed, Opening, Tried } tiles_ = TileState::Closed;
    std::optional<std::pair<StackReference, OnOpened>> refused_;
    Worker opener_;
    Worker stepFileOpener_;
    Worker tileOpener_;
};

}  // namespace voxkiln
