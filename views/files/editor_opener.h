#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"

namespace sandpiper {

/// Opens a session's file or folder in the user's own editor, after naming the changed files that an editor may run.
class EditorOpener : public QObject
{
    Q_OBJECT

public:
    EditorOpener(LiveFleet &live, SessionKey key, Banner *report, QWidget *parent);

    /// Returns why nothing of the session can be opened, or an empty string if something can.
    [[nodiscard]] QString whyNot() const;

    /// `file` is as the session sees it. If it is empty, the work directory is opened.
    void open(const std::string &file = {});

private:
    void launch(const std::vector<std::string> &command);

    LiveFleet &m_live;
    SessionKey m_key;
    Banner *m_report;
    Job m_checking;
};

} // namespace sandpiper
