#pragma once

#include "core/model/hosts/host_config.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Asks where a host's token comes from, and for the token itself if it is to be kept.
class TokenFields : public QWidget
{
    Q_OBJECT

public:
    /// The arguments are examples, for the fields' hints.
    TokenFields(const QString &variable, const QString &command);

    void fill(const HostConfig &config);

    /// Sets the option for the chosen source. A newly typed token needs none.
    void addTo(HostConfig &config) const;

    /// Returns the token that was typed, or an empty string.
    [[nodiscard]] std::string typedToken() const;

private:
    enum Source { Typed, Variable, Command };

    void showSource();

    QComboBox *m_source;
    std::array<QLineEdit *, 3> m_fields; ///< One for each source, so that a token is never shown as a name.
    std::string m_kept;
};

/// Asks whether a token may go into `file`, since the keychain has failed with `problem`.
void askToKeepTokenInFile(QWidget *parent, const Error &problem, const std::string &file,
                          std::function<void()> confirmed);

} // namespace sandpiper
