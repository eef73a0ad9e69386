#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"
#include "views/hosts/step_list.h"
#include "views/hosts/token_fields.h"

class QCheckBox;

namespace sandpiper {

/// Adds, edits, tests and removes a host. Its fields come from the kinds of host that the core describes.
class HostDialog : public FormDialog
{
    Q_OBJECT

public:
    /// With no entry it adds a host.
    HostDialog(LiveFleet &live, const std::optional<HostEntry> &edited, QWidget *parent);
    ~HostDialog() override;

private:
    void submit() override;
    void test();
    void forgetTest();
    void save(TokenPlace place);
    void askToRemove();
    void offerSuggestions();
    void fill(const HostConfig &config);
    void followAddress();
    void showKind();
    [[nodiscard]] HostConfig config() const;
    [[nodiscard]] std::string typedToken() const;

    LiveFleet &m_live;
    std::vector<HostKind> m_kinds;
    std::string m_editedName;
    QComboBox *m_known;
    QComboBox *m_kind;
    QLabel *m_description;
    QLineEdit *m_name;
    QLineEdit *m_url;
    QLabel *m_caution;
    TokenFields *m_token;
    std::map<std::string, QLineEdit *> m_options;
    QComboBox *m_colour;
    QCheckBox *m_readOnly;
    QCheckBox *m_checkpoints;
    StepList *m_steps;
    Mailbox m_stepsMailbox;
    Job m_suggesting;
    Job m_testing;
    Job m_saving;
};

} // namespace sandpiper
