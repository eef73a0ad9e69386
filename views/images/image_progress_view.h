#pragma once

#include "core/model/hosts/images.h"
#include "views/common/async/job.h"
#include "views/common/widgets/widgets.h"

class QProgressBar;

namespace sandpiper {

/// Shows how far a pull or a build has come. Hidden while there is none.
class ImageProgressView : public QWidget
{
    Q_OBJECT

public:
    ImageProgressView();
    ~ImageProgressView() override;

    /// Returns a progress sink for any thread. Its reports are shown until finish().
    [[nodiscard]] ImageProgressSink begin();
    void finish();

Q_SIGNALS:
    void visibilityChanged();

private:
    void showProgress(const ImageProgress &progress);

    ElidedLabel *m_step;
    QProgressBar *m_bar;
    Mailbox m_mailbox;
};

} // namespace sandpiper
