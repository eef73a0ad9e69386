#include "views/images/image_choice.h"

#include "core/base/text.h"
#include "views/common/widgets.h"
#include "views/common/words.h"

#include <QComboBox>

namespace sandpiper {

ImageChoice::ImageChoice(LiveFleet &live)
    : m_live(live)
    , m_choice(makeChoice("image", tr("Image or runtime")))
    , m_description(makeParagraph({}, "muted"))
    , m_listing(live.workers())
{
    m_description->setObjectName("imageDescription");
    m_choice->setEditable(true);
    m_choice->setInsertPolicy(QComboBox::NoInsert);
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_choice->setMaxVisibleItems(20);
    setLayout(makeColumn({m_choice, m_description}, {}, 10));
    setFocusProxy(m_choice);
    connect(m_choice, &QComboBox::currentTextChanged, this, &ImageChoice::describe);
    connect(m_choice, &QComboBox::currentIndexChanged, this, &ImageChoice::changed);
}

void ImageChoice::offer(const std::shared_ptr<HostHandle> &host)
{
    m_listing.cancel();
    m_problem.clear();
    m_choice->clear();
    describe();
    if (!host)
        return;
    m_listing.start(
        host->name(),
        [host, store = m_live.fleet().runtimes()](const Call &call) {
            return std::pair(host->images(call), store.list());
        },
        [this](const auto &lists) { fill(lists.first, lists.second); });
}

void ImageChoice::fill(const Result<std::vector<std::string>> &images,
                       const Result<std::vector<RuntimeStore::Entry>> &runtimes)
{
    const QString typed = m_choice->currentText();
    m_problem = !images ? shown(images.error()) : !runtimes ? shown(runtimes.error()) : QString();
    for (const std::string &image : images.value_or(std::vector<std::string>()))
        m_choice->addItem(shown(image));
    if (m_choice->count() > 0)
        m_choice->insertSeparator(m_choice->count());
    m_runtimes.clear();
    for (const RuntimeStore::Entry &entry : runtimes.value_or(std::vector<RuntimeStore::Entry>())) {
        const QString text = tr("%1 (runtime)").arg(shown(entry.runtime.name));
        m_runtimes[text] = entry.runtime;
        m_choice->addItem(text);
    }
    if (!typed.isEmpty())
        m_choice->setCurrentText(typed);
    describe();
}

std::optional<Runtime> ImageChoice::runtime() const
{
    const auto chosen = m_runtimes.find(m_choice->currentText());
    return chosen == m_runtimes.end() ? std::nullopt : std::optional(chosen->second);
}

std::string ImageChoice::image() const
{
    const std::optional<Runtime> chosen = runtime();
    return chosen ? chosen->base : m_choice->currentText().trimmed().toStdString();
}

void ImageChoice::describe()
{
    QString text = m_problem;
    if (const std::optional<Runtime> chosen = runtime()) {
        const QString packages = shown(joined(chosen->packages(), ", "));
        text = (packages.isEmpty() ? tr("%1, pulled on first use.").arg(shown(chosen->base))
                                   : tr("%1 with %2. It is built on first use, which may take minutes.")
                                         .arg(shown(chosen->base), packages));
    }
    const bool isDifferent = text != m_description->text();
    m_description->setText(text);
    m_description->setVisible(!text.isEmpty());
    if (isDifferent)
        Q_EMIT changed();
}

} // namespace sandpiper
