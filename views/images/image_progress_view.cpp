#include "views/images/image_progress_view.h"

#include "views/common/words.h"

#include <QProgressBar>

namespace sandpiper {

ImageProgressView::ImageProgressView()
    : m_step(new ElidedLabel("muted"))
    , m_bar(new QProgressBar)
{
    m_step->setObjectName("imageStep");
    m_bar->setAccessibleName(tr("Progress"));
    m_bar->setTextVisible(false);
    setLayout(makeColumn({m_bar, m_step}, {}, 6));
    hide();
}

ImageProgressView::~ImageProgressView()
{
    m_mailbox.close();
}

ImageProgressSink ImageProgressView::begin()
{
    finish();
    m_mailbox = {};
    return [this, mailbox = m_mailbox](const ImageProgress &progress) {
        mailbox.post([this, progress] { showProgress(progress); });
    };
}

void ImageProgressView::finish()
{
    m_mailbox.close();
    hide();
    Q_EMIT visibilityChanged();
}

void ImageProgressView::showProgress(const ImageProgress &progress)
{
    constexpr int steps = 1000;
    m_bar->setRange(0, progress.total > 0 ? steps : 0);
    m_step->setLine(shown(progress.step));
    if (progress.total > 0) {
        m_bar->setValue(static_cast<int>(progress.done * steps / progress.total));
        m_step->setLine(
            tr("%1: %2 of %3")
                .arg(shown(progress.step), shown(formatSize(progress.done)), shown(formatSize(progress.total))));
    }
    if (isHidden()) {
        show();
        Q_EMIT visibilityChanged();
    }
}

} // namespace sandpiper
