#pragma once

#include "core/review/fork.h"
#include "views/changes/version_choice.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Makes a new sandbox from a session's files, as they are or as they were.
class ForkDialog : public FormDialog
{
    Q_OBJECT

public:
    ForkDialog(const FileAccess &access, QWidget *parent);

Q_SIGNALS:
    void forked(const sandpiper::SessionKey &key);

private:
    void showHost();
    void submit() override;
    void showForked(const Result<Fork> &fork);
    [[nodiscard]] Result<std::shared_ptr<HostHandle>> chosenHost() const;

    LiveFleet &m_live;
    Result<std::shared_ptr<SessionHandle>> m_source;
    VersionChoice *m_state;
    QComboBox *m_host;
    QComboBox *m_profile;
    QLineEdit *m_image;
    QLineEdit *m_name;
    QLabel *m_displacement;
    Job m_listing;
    Job m_forking;
};

} // namespace sandpiper
