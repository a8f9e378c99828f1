#include "gui/model/document/document.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/formats/sample.h"
#include "core/formats/table_file.h"
#include "core/formats/web.h"
#include "core/pipeline/pipeline_json.h"
#include "core/volume/blank_source.h"
#include "gui/model/document/crop.h"
#include "gui/model/document/stack_properties.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {
namespace {

/// Now, so that no step waits for the disk on the UI thread.
void takeFingerprint(const Source* source) {
    try {
        if (source != nullptr) {
            source->fingerprint();
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the views say what cannot be read
    }
}

/// An id that came from a position would point at another step after a move.
Pipeline withFixedIds(Pipeline pipeline) {
    for (std::size_t index = 0; index < pipeline.steps.size(); ++index) {
        pipeline.steps[index].id = pipeline.idOf(index);
    }
    return pipeline;
}

}  // namespace

std::shared_ptr<const Source> openReferenced(const StackReference& stack) {
    switch (stack.kind) {
        case StackReference::Kind::File: return openSource(stack.file, stack.options);
        case StackReference::Kind::Sample: return sampleSource();
        case StackReference::Kind::Blank: return std::make_shared<BlankSource>();
        case StackReference::Kind::None: break;
    }
    return nullptr;
}

std::string nameOfStack(const StackReference& stack) {
    if (stack.kind != StackReference::Kind::File) {
        return stack.kind == StackReference::Kind::Sample ? "Sample" : "New stack";
    }
    // A folder may end in a slash.
    const std::filesystem::path file = withoutSecrets(stack.file);
    return pathToUtf8((file.has_filename() ? file : file.parent_path()).filename());
}

Document::Document(const Registry& registry)
    : registry_(registry),
      opener_([this](const std::string& message) {
          emit openingChanged();
          emit openFailed(QString::fromStdString(message));
      }),
      stepFileOpener_([this](const std::string& message) {
          stepFiles_[stepFileBeingOpened_].failure = message;
          bindPipeline();
          emit pipelineChanged();
      }),
      // Binding meets the same error, and reports it.
      tileOpener_([this](const std::string& /*message*/) { finishOpeningTiles(); }) {}

void Document::open(const std::filesystem::path& path, const OpenOptions& options) {
    openStack({StackReference::Kind::File, path, options});
}

void Document::openSeries(int series) {
    OpenOptions options = openOptions().allowances();
    options.series = series;
    options.mayFetch = openOptions().mayFetch;
    open(path(), options);
}

void Document::correct(const OpenOptions& options) {
    openCorrected(options, true);
}

void Document::restoreCorrections(const OpenOptions& options) {
    openCorrected(options, false);
}

void Document::openCorrected(const OpenOptions& options, bool byUser) {
    StackReference corrections = stack_;
    corrections.options = withCorrectionsOf(options, stack_.options);
    openInBackground(corrections, [this, byUser](auto source, const StackReference& opened) {
        const OpenOptions before = openOptions();
        // The file itself may have been replaced meanwhile.
        const bool keepsAxes = before.axes == opened.options.axes && before.pages == opened.options.pages &&
                               source->info().shape == source_->info().shape;
        adoptSource(std::move(source), name_, opened);
        sourceChange_ = keepsAxes ? SourceChange::Description : SourceChange::Axes;
        announceSource();
        if (byUser) {
            emit corrected(before);
        }
    });
}

void Document::openSample() {
    openStack({StackReference::Kind::Sample});
}

void Document::openProject(const Project& project, std::function<void()> onOpened) {
    openInBackground(project.stack,
                     [this, project, onOpened = std::move(onOpened)](auto source, const auto& stack) {
                         if (source) {
                             savedPipeline_ = pipeline_ = withFixedIds(project.pipeline);
                             shownStep_.reset();
                             adoptSource(std::move(source), nameOfStack(stack), stack);
                             cropIsDefault_ = !project.crop;
                             crop_ = project.crop ? cropInside(*project.crop) : suitableCrop();
                             announceSource();
                         } else {
                             adoptSavedPipeline(project.pipeline);
                             emit openingChanged();
                         }
                         onOpened();
                     });
}

void Document::startWith(const Operation& generator) {
    opener_.cancel();
    savedPipeline_ = pipeline_ = withFixedIds({{{.operation = generator.name}}});
    shownStep_.reset();
    adoptSource(std::make_shared<BlankSource>(), generator.label, {StackReference::Kind::Blank});
    announceSource();
}

void Document::openWithConsent() {
    if (auto refused = std::exchange(refused_, std::nullopt)) {
        openInBackground(refused->first, std::move(refused->second));
    }
}

void Document::openInBackground(const StackReference& stack, OnOpened onOpened) {
    refused_.reset();
    opener_.replace([this, stack, onOpened = std::move(onOpened)](const Worker::Link&) -> Worker::Delivery {
        StackReference allowed = stack;
        QString message;
        try {
            const std::shared_ptr<const Source> source = openReferenced(stack);
            takeFingerprint(source.get());
            return [onOpened, stack, source] { onOpened(source, stack); };
        } catch (const OutsideFolderError& error) {
            allowed.options.reach = Reach::Anywhere;
            message = QString::fromStdString(error.problem().worded("allow that if you trust it"));
        } catch (const AddressError&) {
            allowed.options.mayFetch = true;
            message = "it is fetched from " + QString::fromStdString(quotePath(withoutSecrets(stack.file))) +
                      "; allow that if you trust it";
        } catch (const GapError& error) {
            allowed.options.allowGaps = true;
            message = QString::fromStdString(error.problem().worded("allow that if they belong together"));
        }
        return [this, onOpened, allowed, message] {
            refused_.emplace(allowed, onOpened);
            emit openingChanged();
            emit openFailed(message);
            emit consentNeeded();
        };
    });
    emit openingChanged();
}

void Document::openStack(const StackReference& stack) {
    openInBackground(stack, [this](auto source, const StackReference& opened) {
        adoptSource(std::move(source), nameOfStack(opened), opened);
        announceSource();
    });
}

void Document::setSource(std::shared_ptr<const Source> source, std::string name, std::filesystem::path path) {
    const auto kind = path.empty() ? StackReference::Kind::None : StackReference::Kind::File;
    adoptSource(std::move(source), std::move(name), {kind, std::move(path)});
    announceSource();
}

void Document::adoptSource(std::shared_ptr<const Source> source, std::string name, StackReference stack) {
    cropIsDefault_ = cropIsDefault_ || source_->info().shape.space != source->info().shape.space;
    source_ = std::move(source);
    sourceChange_ = SourceChange::OtherStack;
    name_ = std::move(name);
    stack_ = std::move(stack);
    crop_ = cropIsDefault_ ? suitableCrop() : crop_;
    stepFileOpener_.cancel();
    stepFiles_.clear();
    tileOpener_.cancel();
    tiles_ = TileState::Closed;
    answers_.clear();
    bindPipeline();
}

void Document::announceSource() {
    emit sourceChanged();
    emit openingChanged();
    emit cropChanged();
    emit pipelineChanged();
}

std::vector<std::filesystem::path> Document::inputFiles() const {
    std::vector<std::filesystem::path> files;
    const auto add = [&](const std::filesystem::path& named, const std::shared_ptr<const Source>& source) {
        if (!named.empty()) {
            files.push_back(named);
        }
        if (source) {
            std::ranges::copy(source->origin().files, std::back_inserter(files));
        }
    };
    add(path(), source_);
    for (const auto& [name, file] : stepFiles_) {
        add(pathFromUtf8(name), file.source);
    }
    return files;
}

void Document::setCrop(const Box3& crop) {
    const Box3 inside = cropInside(crop);
    cropIsDefault_ = cropIsDefault_ && inside == crop_;
    moveCrop(inside, true);
}

void Document::resetCrop() {
    cropIsDefault_ = true;
    moveCrop(suitableCrop(), true);
}

void Document::suitCropTo(const std::optional<DeviceInfo>& device) {
    device_ = device;
    if (source_ && cropIsDefault_) {
        moveCrop(suitableCrop(), false);
    }
}

Box3 Document::cropInside(const Box3& crop) const {
    Box3 inside;
    for (const Axis axis : kAxes) {
        inside[axis] = fitted(crop[axis], source_->info().shape.space[axis]);
    }
    return inside;
}

Box3 Document::suitableCrop() const {
    return defaultCrop(source_->info().shape, device_ ? &*device_ : nullptr);
}

void Document::moveCrop(const Box3& crop, bool byUser) {
    const Box3 before = std::exchange(crop_, crop);
    if (before != crop) {
        emit cropChanged();
        if (byUser) {
            emit cropEdited(before);
        }
    }
}

Box3 Document::cropOf(const Node& node) const {
    return mapBox(crop_, source_->info().placement, node.info.placement, node.info.shape.space);
}

void Document::setPipeline(Pipeline pipeline) {
    pipeline = withFixedIds(std::move(pipeline));
    if (pipeline == pipeline_) {
        return;
    }
    // An edit that had no effect on the picture would look like a fault.
    if (shownStep_ && (pipeline.steps.size() != pipeline_.steps.size() ||
                       pipeline.steps[*shownStep_].id != pipeline_.steps[*shownStep_].id ||
                       !std::ranges::equal(std::span(pipeline.steps).subspan(*shownStep_ + 1),
                                           std::span(pipeline_.steps).subspan(*shownStep_ + 1)))) {
        shownStep_.reset();
    }
    pipeline_ = std::move(pipeline);
    // A file that was missing may be there now.
    std::erase_if(stepFiles_, [](const auto& entry) { return !entry.second.failure.empty(); });
    bindPipeline();
    emit pipelineChanged();
}

void Document::adoptSavedPipeline(Pipeline pipeline) {
    savedPipeline_ = withFixedIds(std::move(pipeline));
    setPipeline(savedPipeline_);
    emit savedChanged();
}

void Document::setStepsSaved(bool saved) {
    savedPipeline_ = saved ? pipeline_ : Pipeline();
    emit savedChanged();
}

void Document::savePipelineFile(const std::filesystem::path& path) {
    savePipeline(registry_, pipeline_, path);
    setStepsSaved(true);
}

const Node& Document::inputOf(std::size_t index) const {
    const std::string named = index < pipeline_.steps.size() ? pipeline_.steps[index].input : "";
    for (std::size_t earlier = problem_ ? std::min(index, problem_->step) : index; earlier-- > 0;) {
        const Node& node = workingSteps_->step(earlier);
        if (named.empty() ? node.kind == ResultKind::Volume : named == pipeline_.steps[earlier].id) {
            return node;
        }
    }
    return workingSteps_->source();
}

SourceResolver Document::openStepFiles() const {
    return [files = stepFiles_](const std::string& name) {
        const auto found = files.find(name);
        if (found == files.end() || !found->second.source) {
            throw FileError(quotePath(pathFromUtf8(name)) + " is not open");
        }
        return found->second.source;
    };
}

std::shared_ptr<const Graph> Document::bind(const Pipeline& pipeline) const {
    return std::make_shared<Graph>(registry_, pipeline, source_, openStepFiles(), knownAnswers());
}

Finder Document::knownAnswers() const {
    return [answers = answers_](const Inquiry& inquiry) {
        const auto found = answers.find(inquiry.key);
        return found == answers.end() ? std::nullopt : std::optional(found->second);
    };
}

void Document::takeAnswer(const std::string& key, const Found& found) {
    constexpr std::size_t kMostAnswers = 32;
    if (answers_.size() >= kMostAnswers) {
        std::erase_if(answers_, [](const auto& entry) { return entry.second.rows.use_count() == 1; });
    }
    answers_[key] = found;
    bindPipeline();
    emit pipelineChanged();
}

void Document::requireOpenTiles(const Pipeline& steps) {
    const auto step = std::ranges::find_if(steps.steps, [this](const Step& each) {
        return each.enabled && registry_.get(each.operation).expectedTiles != nullptr;
    });
    if (step == steps.steps.end() || tiles_ == TileState::Tried) {
        return;
    }
    if (std::exchange(tiles_, TileState::Opening) == TileState::Closed) {
        tileOpener_.replace([this, source = source_](const Worker::Link&) {
            source->tiles(0);
            return [this] { finishOpeningTiles(); };
        });
    }
    throw StepError(step - steps.steps.begin(), step->operation, {"waiting for the tiles to open"});
}

void Document::finishOpeningTiles() {
    tiles_ = TileState::Tried;
    bindPipeline();
    emit pipelineChanged();
}

void Document::showStep(std::optional<std::size_t> index) {
    if (index && *index + 1 >= pipeline_.steps.size()) {
        index.reset();
    }
    if (std::exchange(shownStep_, index) != index) {
        emit pipelineChanged();
    }
}

std::optional<std::size_t> Document::shownStepOf(std::string_view operation) const {
    for (std::size_t index = shownStep_ ? *shownStep_ + 1 : pipeline_.steps.size(); index-- > 0;) {
        if (pipeline_.steps[index].enabled) {
            return pipeline_.steps[index].operation == operation ? std::optional(index) : std::nullopt;
        }
    }
    return {};
}

const Node* Document::shownNode() const {
    if (!workingSteps_ || (problem_ && (!shownStep_ || *shownStep_ >= problem_->step))) {
        return nullptr;
    }
    return shownStep_ ? &workingSteps_->step(*shownStep_) : &workingSteps_->result();
}

void Document::bindPipeline() {
    problem_.reset();
    workingSteps_.reset();
    // The longest run of steps that binds ends just before the one at fault, whatever kind of error it is.
    for (Pipeline steps = pipeline_; source_ && !workingSteps_;) {
        try {
            requireOpenTiles(steps);
            workingSteps_ = std::make_shared<Graph>(
                registry_, steps, source_, [this](const std::string& name) { return resolve(name); },
                knownAnswers());
        } catch (const StepError& error) {
            problem_ = {error.step(), inAppTerms(error.withoutStepName())};
            steps.steps.resize(error.step());
        } catch (const Error& error) {
            steps.steps.pop_back();
            problem_ = {steps.steps.size(), inAppTerms(error)};
        }
    }
}

std::shared_ptr<const Source> Document::resolve(const std::string& name) {
    const StepFile& file = stepFiles_[name];
    if (file.source) {
        return file.source;
    }
    if (!file.failure.empty()) {
        throw FileError(file.failure);
    }
    if (!stepFileOpener_.busy() || stepFileBeingOpened_ != name) {
        stepFileBeingOpened_ = name;
        stepFileOpener_.replace([this, name, options = openOptions().allowances()](const Worker::Link&) {
            return [this, name, source = openStepFile(pathFromUtf8(name), options)] {
                stepFiles_[name].source = source;
                bindPipeline();
                emit pipelineChanged();
            };
        });
    }
    throw FileError("waiting for " + quotePath(pathFromUtf8(name).filename()) + " to open");
}

}  // namespace voxkiln
