#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"
#include "views/permissions/permissions_page.h"
#include "views/policy/drift_notices.h"
#include "views/policy/policy_form.h"
#include "views/policy/profiles_page.h"
#include "views/policy/review_panel.h"

class QTabBar;

namespace sandpiper {

/// Reads and edits the policy of one service at a time. Each has a draft of its own, kept until it is applied or
/// discarded. Its last two tabs have the permission rules and the profiles, which are pages of their own.
class PolicyPage : public QWidget
{
    Q_OBJECT

public:
    explicit PolicyPage(LiveFleet &live);

    /// Does nothing for a host that has no policy.
    void showHost(const std::string &name);
    void showPermissions();
    void showProfiles();
    [[nodiscard]] bool hasDrafts() const;

    /// Returns the host whose policy is being edited, or an empty string on tabs that do not belong to one service.
    [[nodiscard]] std::string editedHost() const;

Q_SIGNALS:
    void addHostRequested();
    void editedHostChanged();

protected:
    void showEvent(QShowEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;

private:
    void listHosts();
    void changeHost();
    void read();
    void refresh();
    void askToApply(const PolicyValues &wanted);
    void apply(const PolicyValues &wanted);
    void showHistory();
    void showComparison();
    void askWhatToImport();
    void takeImported(const Result<PolicyValues> &imported);
    void askWhereToExport();

    [[nodiscard]] std::string hostName() const;
    [[nodiscard]] PolicyDraft &draft();

    LiveFleet &m_live;
    std::map<std::string, PolicyDraft> m_drafts; ///< By address, so that none is ever sent to another service.
    std::optional<Error> m_readProblem;

    QComboBox *m_host;
    QPushButton *m_history;
    QPushButton *m_compare;
    QPushButton *m_import;
    QPushButton *m_export;
    QTabBar *m_tabBar;
    Banner *m_stale;
    DriftNotices *m_drift;
    std::array<PolicyForm *, 2> m_forms;
    ReviewPanel *m_review;
    StatePane *m_pane;
    PermissionsPage *m_permissions;
    ProfilesPage *m_profiles;
    QTimer m_clock;
    Job m_reading;
    Job m_applying;
    Job m_filing;
};

} // namespace sandpiper
