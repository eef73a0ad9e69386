#pragma once

#include "core/base/result.h"

#include <QProcess>
#include <QTemporaryDir>

namespace sandpiper::test {

/// A real agent tool, named by its PyPI package. It holds one container on the rig's Docker while this lives.
class AgentTool
{
public:
    explicit AgentTool(const QString &package);
    ~AgentTool();

    /// Empty if the rig has installed it.
    [[nodiscard]] std::string whyMissing() const;

    /// Gives the container's name. Some tools tell it before the container exists.
    [[nodiscard]] Result<std::string> start();

    /// Runs its Python instead, and gives what that printed.
    [[nodiscard]] Result<std::string> run(const QStringList &arguments) const;

    /// What the tool is told to share with its container.
    [[nodiscard]] std::string folder() const { return m_folder.filePath("project").toStdString(); }

private:
    QString m_package;
    QString m_environment;
    QTemporaryDir m_folder;
    QProcess m_process;
};

} // namespace sandpiper::test
