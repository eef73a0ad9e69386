#pragma once

#include "views/common/widgets/form_dialog.h"
#include "views/hosts/token_fields.h"
#include "views/team/team_link.h"

namespace sandpiper {

/// Joins, edits and leaves the team's recorder, and shows which of the user's hosts it watches.
class TeamDialog : public FormDialog
{
    Q_OBJECT

public:
    TeamDialog(LiveFleet &live, TeamLink &link, QWidget *parent);

private:
    void submit() override;
    void fill(const HostConfig &config);
    void showStatus();
    void test(const std::function<void()> &passed);
    void save(TokenPlace place);
    void askToLeave();
    [[nodiscard]] QString lossOfUnreported() const;
    void finish(const Result<void> &outcome);
    [[nodiscard]] HostConfig config() const;

    LiveFleet &m_live;
    TeamLink &m_link;
    QLineEdit *m_url;
    TokenFields *m_token;
    QLineEdit *m_pin;
    QLineEdit *m_authority;
    QLabel *m_status;
    QPushButton *m_leave;
    Job m_working;
};

} // namespace sandpiper
