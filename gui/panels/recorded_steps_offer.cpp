#include "gui/panels/recorded_steps_offer.h"

#include "core/jobs/provenance.h"
#include "gui/commands/consent.h"
#include "gui/model/document/document.h"
#include "gui/model/document/projects.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/link_button.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

RecordedStepsOffer::RecordedStepsOffer(Document& document, const Projects& projects)
    : document_(document),
      projects_(projects),
      text_(makeParagraph()),
      load_(makeLinkButton("Load its steps",
                           "In place of the present ones, to read them or to use them on another stack",
                           [this] { load(); })) {
    setObjectName("recordedSteps");
    setProperty("card", true);
    auto* column = new QVBoxLayout(this);
    column->addWidget(text_);
    column->addLayout(makeRow({load_, nullptr, makeLinkButton("Dismiss", {}, [this] { hide(); })}));
    hide();
    connect(&document, &Document::sourceChanged, this, &RecordedStepsOffer::refresh);
}

void RecordedStepsOffer::refresh() {
    text_->setText("This stack is an export, and records the steps that made it.");
    setTone(*text_, Tone::Normal);
    load_->show();
    setVisible(recordsPipeline(*document_.source()));
}

void RecordedStepsOffer::load() {
    try {
        const Pipeline pipeline = recoverPipeline(document_.registry(), *document_.source());
        askToLoadSteps(*this, document_, projects_, pipeline, [this, pipeline] {
            document_.adoptSavedPipeline(pipeline);
            text_->setText(
                "These steps made this stack. The preview now applies them a second time, so open "
                "the original or another stack to use them.");
            load_->hide();
        });
    } catch (const Error& error) {
        text_->setText("Could not load its steps: " + QString::fromStdString(inAppTerms(error)));
        setTone(*text_, Tone::Error);
        load_->hide();
    }
}

}  // namespace voxkiln
