#pragma once

#include "views/common/async/job.h"

#include <QDialog>

namespace sandpiper {

/// Shows how a draft differs from what someone else has saved meanwhile. Neither of its choices loses a version.
class ConflictDialog : public QDialog
{
    Q_OBJECT

public:
    /// `theirs` is nullopt if the file has been deleted.
    ConflictDialog(Workers &workers, const std::string &file, const std::optional<std::string> &theirs,
                   const std::string &mine, QWidget *parent);

Q_SIGNALS:
    void copyOfMineWanted();
    void replacingWanted();

private:
    Job m_comparing;
};

} // namespace sandpiper
