#pragma once

#include "core/fleet/session_handle.h"
#include "views/common/job.h"
#include "views/common/notices.h"

namespace sandpiper {

/// The head of one file, as plain text.
class FilePreview : public QWidget
{
    Q_OBJECT

public:
    explicit FilePreview(Workers &workers);

    void showFile(const std::shared_ptr<SessionHandle> &session, const std::string &file);
    void clear();

private:
    void showHead(const Result<std::string> &head);

    ElidedLabel *m_name;
    Banner *m_note;
    QPlainTextEdit *m_text;
    StatePane *m_pane;
    Job m_reading;
};

} // namespace sandpiper
