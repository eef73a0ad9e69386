#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"
#include "views/images/image_choice.h"
#include "views/images/image_progress_view.h"

namespace sandpiper {

/// Creates a sandbox, asking only for the choices that the selected host offers.
class NewSandboxDialog : public FormDialog
{
    Q_OBJECT

public:
    NewSandboxDialog(LiveFleet &live, const std::string &preferredHost, QWidget *parent);

    /// Returns the hosts that would take a new sandbox now.
    [[nodiscard]] static std::vector<std::string> eligibleHosts(const LiveFleet &live);

    /// Returns what the user should read about a new sandbox before going on, or an empty string.
    [[nodiscard]] static QString shortfallsOf(const NewSession &made);

Q_SIGNALS:
    void created(const sandpiper::SessionKey &key);

private:
    void submit() override;
    void showOptions();
    void offerRuntimes(const std::shared_ptr<HostHandle> &host);
    void showProspects();
    void offerProfiles();
    void showProfile();
    void showWeaknesses();

    /// Creates the sandbox. With a runtime, its image is first pulled or built if necessary.
    void create(const std::optional<Runtime> &runtime);
    [[nodiscard]] Eviction eviction() const;
    [[nodiscard]] Result<std::shared_ptr<HostHandle>> chosenHost() const;
    [[nodiscard]] Result<NetworkAccess> typedNetwork() const;
    [[nodiscard]] Result<SandboxSpec> typedSpec() const;

    /// Returns a function that builds the spec. That function reads the profile, so call it off the GUI thread.
    [[nodiscard]] std::function<Result<SandboxSpec>()> spec() const;

    LiveFleet &m_live;
    CreateOptions m_options;
    ServicePolicy m_policy;
    std::vector<ProfileStore::Entry> m_profiles;
    NetworkAccess m_profilesNetwork;
    QComboBox *m_host;
    QLabel *m_description;
    QComboBox *m_profile;
    QLabel *m_profileDescription;
    QLabel *m_weaknesses;
    QLineEdit *m_name;
    ImageChoice *m_image;
    QLabel *m_imageDescription;
    QLineEdit *m_memory;
    QLineEdit *m_workspace;
    QComboBox *m_network; ///< In the order of NetworkAccess::Kind.
    QLineEdit *m_allowlist;
    QComboBox *m_runtime;
    QLabel *m_policyLimits;
    QLineEdit *m_tenant;
    QLabel *m_displacement;
    ImageProgressView *m_progress;
    QPushButton *m_pull;
    Job m_listingChoices;
    Job m_listingProfiles;
    Job m_checking;
    Job m_creating;
};

} // namespace sandpiper
