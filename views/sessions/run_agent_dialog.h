#pragma once

#include "core/catalog/known_agents.h"
#include "core/run/run_agent.h"
#include "views/common/fleet/layout_memory.h"
#include "views/common/widgets/form_dialog.h"
#include "views/images/image_choice.h"
#include "views/images/image_progress_view.h"

namespace sandpiper {

/// Runs an agent in a new sandbox, on its own copy of a project.
class RunAgentDialog : public FormDialog
{
    Q_OBJECT

public:
    RunAgentDialog(LiveFleet &live, LayoutMemory &memory, const std::string &preferredHost, QWidget *parent);

    /// Returns the hosts that would run an agent now.
    [[nodiscard]] static std::vector<std::string> eligibleHosts(const LiveFleet &live);

Q_SIGNALS:
    void started(const sandpiper::SessionKey &key);

private:
    /// What this computer has to offer.
    struct Survey
    {
        std::string searchPath;
        std::string startingProject; ///< The repository that Sandpiper was started in, if any.
        std::vector<KnownAgent> agents;
        std::set<std::string> installed;   ///< Programs.
        std::set<std::string> presentKeys; ///< By name.
    };

    static Result<Survey> survey(const Fleet &fleet, const Call &call);

    void submit() override;
    void offerAgents(const Result<Survey> &found);
    void showCommand();
    void showHost();
    void browse();
    [[nodiscard]] run::RunRequest request() const;

    LiveFleet &m_live;
    LayoutMemory &m_memory;
    Survey m_survey;
    std::string m_missingKey;
    QComboBox *m_agent;
    QLineEdit *m_command;
    QLabel *m_description;
    QLineEdit *m_key;
    QLineEdit *m_project;
    QComboBox *m_files;
    QLineEdit *m_name;
    QComboBox *m_host;
    ImageChoice *m_image;
    QLineEdit *m_allowed;
    QCheckBox *m_more;
    QLineEdit *m_profile;
    QLineEdit *m_included;
    QLineEdit *m_variables;
    QLineEdit *m_keys;
    QLineEdit *m_programs;
    QLineEdit *m_mounts;
    ImageProgressView *m_progress;
    Job m_surveying;
    Job m_running;
};

} // namespace sandpiper
