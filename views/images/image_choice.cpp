#include "views/images/image_choice.h"

#include "core/base/text.h"
#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

namespace sandpiper {

ImageChoice::ImageChoice(LiveFleet &live)
    : m_live(live)
    , m_listing(live.workers())
{
    dressChoice(this, "image", tr("Image or runtime"));
    setEditable(true);
    setInsertPolicy(QComboBox::NoInsert);
    setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    setMaxVisibleItems(14);
    connect(this, &QComboBox::currentTextChanged, this, &ImageChoice::noticeChange);
}

void ImageChoice::offer(const std::shared_ptr<HostHandle> &host)
{
    m_listing.cancel();
    m_problem.clear();
    clear();
    noticeChange();
    if (!host)
        return;
    m_hasDefault = host->choices().hasDefaultImage;
    m_listing.start(
        host->name(),
        [host, store = m_live.fleet().runtimes()](const Call &call) {
            using Runtimes = Result<std::vector<RuntimeStore::Entry>>;
            return std::pair(host->images(call), host->makesImages() ? store.list() : Runtimes());
        },
        [this](const auto &lists) { fill(lists.first, lists.second); });
}

void ImageChoice::fill(const Result<std::vector<std::string>> &images,
                       const Result<std::vector<RuntimeStore::Entry>> &runtimes)
{
    const QString typed = currentText();
    m_problem = !images ? shown(images.error()) : !runtimes ? shown(runtimes.error()) : QString();
    for (const std::string &image : images.value_or(std::vector<std::string>()))
        addItem(shown(image));
    m_runtimes.clear();
    for (const RuntimeStore::Entry &entry : runtimes.value_or(std::vector<RuntimeStore::Entry>())) {
        const QString text = tr("%1 (runtime)").arg(shown(entry.runtime.name));
        m_runtimes[text] = entry.runtime;
        addItem(text);
    }
    if (!typed.isEmpty() || m_hasDefault)
        setCurrentText(typed);
    noticeChange();
}

std::optional<Runtime> ImageChoice::runtime() const
{
    const auto chosen = m_runtimes.find(currentText());
    return chosen == m_runtimes.end() ? std::nullopt : std::optional(chosen->second);
}

std::string ImageChoice::image() const
{
    const std::optional<Runtime> chosen = runtime();
    return chosen ? chosen->base : currentText().trimmed().toStdString();
}

QString ImageChoice::description() const
{
    const std::optional<Runtime> chosen = runtime();
    if (!chosen)
        return m_problem;
    if (chosen->packages().empty())
        return tr("%1, pulled on first use.").arg(shown(chosen->base));
    return tr("%1 with %2. It is built on first use, which may take minutes.")
        .arg(shown(chosen->base), shown(joined(chosen->packages(), ", ")));
}

void ImageChoice::noticeChange()
{
    if (std::exchange(m_described, description()) != description())
        Q_EMIT descriptionChanged();
}

} // namespace sandpiper
