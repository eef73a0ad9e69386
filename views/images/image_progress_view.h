#pragma once

#include "core/model/hosts/images.h"
#include "views/common/async/job.h"
#include "views/common/widgets/widgets.h"

class QProgressBar;

namespace sandpiper {

/// How far a pull or a build has come. Hidden while there is none.
class ImageProgressView : public QWidget
{
    Q_OBJECT

public:
    ImageProgressView();
    ~ImageProgressView() override;

    /// For any thread. It is heard until finish().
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
