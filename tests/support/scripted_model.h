#pragma once

#include <QProcess>

namespace sandpiper::test {

/// Runs tests/rig/scripted_model.py.
class ScriptedModel
{
public:
    static constexpr const char *key = "only-this-0pens-the-model";

    /// With a certificate's file and its key's, it speaks TLS.
    explicit ScriptedModel(const QStringList &tlsFiles = {});
    ~ScriptedModel();

    /// Without a path.
    [[nodiscard]] QString url() const { return m_url; }

    /// A line for each request so far, such as "POST /v1/responses 200".
    [[nodiscard]] std::string requests();

private:
    QProcess m_process;
    QString m_url;
    std::string m_requests;
};

/// Returns the folder with a real agent's program, from the rig's package of that name. It is empty if there is none.
[[nodiscard]] QString folderOfAgent(const QString &package);

} // namespace sandpiper::test
