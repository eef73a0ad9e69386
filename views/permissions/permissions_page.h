#pragma once

#include "core/gate/permission_manager.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"
#include "views/permissions/rules_editor.h"
#include "views/permissions/ruleset_draft.h"

namespace sandpiper {

/// Edits this computer's rulesets and those of services, one at a time. Each has a draft of its own, kept until it is
/// saved or discarded.
class PermissionsPage : public QWidget
{
    Q_OBJECT

public:
    explicit PermissionsPage(LiveFleet &live);

    [[nodiscard]] bool hasDrafts() const;

protected:
    void showEvent(QShowEvent *event) override;

private:
    void connectButtons();
    void read();
    void listPlaces();
    void choose(const RulesPlace &place);
    void refresh();
    void edit(const std::function<void(RulesetDraft &)> &step);
    void save(bool overwrites);
    void askToCopy();
    void askToRemove();
    void askWhatToImport();
    void askWhereToExport();
    void showOutcome(const Result<void> &outcome, const QString &success);

    /// Returns the current draft, or null until its ruleset has been read.
    [[nodiscard]] RulesetDraft *draft();

    LiveFleet &m_live;
    PermissionManager m_permissions;
    std::vector<RulesetStore::Entry> m_entries;
    std::vector<RulesPlace> m_places; ///< In the order of the choice.
    RulesPlace m_place{RulesetStore::usualName};
    std::map<RulesPlace, RulesetDraft> m_drafts;
    std::optional<Error> m_readProblem;

    QComboBox *m_choice;
    ElidedLabel *m_use;
    QPushButton *m_copy;
    QPushButton *m_remove;
    QPushButton *m_import;
    QPushButton *m_export;
    Banner *m_report;
    RulesEditor *m_editor;
    StatePane *m_pane;
    QLabel *m_status;
    QPushButton *m_undo;
    QPushButton *m_redo;
    QPushButton *m_dryRun;
    QPushButton *m_discard;
    QPushButton *m_save;
    QTimer m_clock;
    Job m_listing;
    Job m_reading;
    Job m_saving;
    Job m_filing;
};

} // namespace sandpiper
