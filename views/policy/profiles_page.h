#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/policy/profile_form.h"

namespace sandpiper {

/// Lists the profiles and edits one at a time. Each has a draft of its own, kept until it is saved or discarded.
class ProfilesPage : public QWidget
{
    Q_OBJECT

public:
    explicit ProfilesPage(LiveFleet &live);

    [[nodiscard]] bool hasDrafts() const { return !m_drafts.empty(); }

protected:
    void showEvent(QShowEvent *event) override;

private:
    struct Draft
    {
        Profile seen; ///< As it was stored when the typing began.
        ProfileForm::Texts texts;
    };

    void load(const std::string &landOn);
    void showChosen();
    void noteEdit();
    void showStatus();
    void save();
    void askToCopy();
    void askToRemove();

    /// Returns the selected profile, or null if there is none.
    [[nodiscard]] const ProfileStore::Entry *chosen() const;

    LiveFleet &m_live;
    std::map<std::string, Draft> m_drafts;
    ListModel<ProfileStore::Entry> *m_model;
    QTableView *m_list;
    QPushButton *m_copy;
    QPushButton *m_remove;
    ProfileForm *m_form;
    StatePane *m_pane;
    QLabel *m_status;
    QPushButton *m_discard;
    QPushButton *m_save;
    Job m_loading;
    Job m_saving;
};

} // namespace sandpiper
