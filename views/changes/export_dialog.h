#pragma once

#include "core/review/session_export.h"
#include "views/common/fleet/file_access.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

class VersionChoice;

/// Saves a session's changes, its workspace, its activity, or a bundle of them, and says what was left out.
class ExportDialog : public FormDialog
{
    Q_OBJECT

public:
    ExportDialog(LiveFleet &live, const SessionKey &key, ExportKind suggested, QWidget *parent);

private:
    void submit() override;
    void showKind();
    void save(const std::string &file);
    [[nodiscard]] ExportKind kind() const;

    FileAccess *m_access;
    QComboBox *m_kind;
    QLabel *m_description;
    VersionChoice *m_since;
    QCheckBox *m_readsLive;
    Job m_listing;
    Job m_saving;
};

/// Returns the message and its tone for an export that has ended.
[[nodiscard]] std::pair<QString, Tone> reportOfExport(const std::string &file,
                                                      const Result<std::vector<Omission>> &leftOut);

} // namespace sandpiper
