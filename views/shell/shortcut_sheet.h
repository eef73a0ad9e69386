#pragma once

#include <QDialog>

namespace sandpiper {

/// Shows the window's keys, by where they work.
class ShortcutSheet : public QDialog
{
    Q_OBJECT

public:
    explicit ShortcutSheet(QWidget *parent);
};

} // namespace sandpiper
