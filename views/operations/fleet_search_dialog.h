#pragma once

#include "core/gate/fleet_search.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Searches the files of several sessions without waking any, and says which could not be searched.
class FleetSearchDialog : public ToolDialog
{
    Q_OBJECT

public:
    FleetSearchDialog(LiveFleet &live, std::vector<SessionKey> keys, QWidget *parent);
    ~FleetSearchDialog() override;

Q_SIGNALS:
    void matchOpened(const sandpiper::SessionKey &key, const std::string &file, std::uint64_t line);

private:
    struct Match
    {
        SessionKey key;
        QString address;
        std::string workDir;
        FileMatch found;
    };

    void search();
    void showReport(const Result<FleetSearchReport> &report, std::vector<Omission> unopened);

    LiveFleet &m_live;
    std::vector<SessionKey> m_keys;
    QLineEdit *m_text;
    QLineEdit *m_glob;
    QCheckBox *m_matchesCase;
    QCheckBox *m_isPattern;
    ListModel<Match> *m_model;
    QLabel *m_outcome;
    QPlainTextEdit *m_notSearched;
    Mailbox m_matches;
    Job m_searching;
};

} // namespace sandpiper
